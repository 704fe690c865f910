// Calls to the service. URLs are relative, since a proxy may add a prefix.

export class ApiError extends Error {
  /** `status` is 0 if the server could not be reached. */
  constructor(message, status = 0, argument = null) {
    super(message);
    Object.assign(this, { status, argument });
  }

  get isPassing() {
    return this.status === 0 || this.status >= 502;
  }
}

export async function request(path, options = {}) {
  let response;
  try {
    const headers = { "X-Requested-With": "fetch", ...options.headers };
    response = await fetch(path, { cache: "no-store", ...options, headers });
  } catch {
    throw new ApiError("The server cannot be reached. Try again in a moment.");
  }
  if (response.ok) return response;
  if (response.status === 401) {
    dispatchEvent(new Event("unauthorized"));
    throw new ApiError("You are logged out.", 401);
  }
  // A proxy's error page is not JSON.
  const { message, argument } = await response.json().catch(() => ({}));
  const fallback =
    response.status === 413
      ? "This is too large for the server."
      : `The server answered ${response.status}.`;
  throw new ApiError(message ?? fallback, response.status, argument);
}

export async function call(path, options) {
  const response = await request(path, options);
  return response.json().catch(() => {
    throw new ApiError("The server's answer was cut short. Try again in a moment.");
  });
}

export const query = (path, parameters) => `${path}?${new URLSearchParams(parameters)}`;

export function post(path, values = {}) {
  return call(path, {
    method: "POST",
    body: JSON.stringify(values),
    headers: { "Content-Type": "application/json" },
  });
}

export const resultsPath = (job, file) =>
  `results/${encodeURIComponent(job.id)}${file ? `/${file}` : ""}`;

export const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
