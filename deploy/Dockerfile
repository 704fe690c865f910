# From the project's root:
#   docker build -f deploy/Dockerfile -t spidersvc .
#   docker run -d --init --name spidersvc -p 127.0.0.1:6800:6800 -v spidersvc:/data \
#     --security-opt seccomp=seccomp_profile.json spidersvc
#   docker exec spidersvc cat /data/invite-code
# The browser's sandbox needs user namespaces, which Docker's usual seccomp profile forbids. Use one
# that allows `clone`, `setns` and `unshare`, such as utils/docker/seccomp_profile.json in
# Playwright's repository. Without it, pages that need their scripts are gaps.

FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml setup.py README.md ./
COPY spidersvc spidersvc
RUN python -m venv /opt/spidersvc && /opt/spidersvc/bin/pip install --no-cache-dir .

FROM python:3.11-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends chromium-headless-shell fonts-dejavu-core \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/spidersvc /opt/spidersvc
ENV PATH=/opt/spidersvc/bin:$PATH
RUN useradd --system --uid 10001 spidersvc && install -d -o spidersvc -m 700 /data
USER spidersvc
VOLUME /data
EXPOSE 6800
HEALTHCHECK CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 6800); c.request('GET', '/session.json'); assert c.getresponse().status == 200"]
ENTRYPOINT ["spidersvc", "serve", "--bind", "0.0.0.0", "--data-dir", "/data"]
