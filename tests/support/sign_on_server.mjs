// npm's oidc-provider, over https:  node sign_on_server.mjs NODE_MODULES ORIGIN PEM_FILE CALLBACK
// It takes any name and password. Each request is printed as a line of JSON.
import { readFileSync } from "node:fs";
import { createServer } from "node:https";

const [modules, origin, pem, callback] = process.argv.slice(2);
const { default: Provider } = await import(`${modules}/oidc-provider/lib/index.js`);
const provider = new Provider(origin, {
  clients: [{ client_id: "intranet", client_secret: "shh", redirect_uris: [callback] }],
  cookies: { keys: ["for tests"] },
  pkce: { required: () => false },
  // A company's own sites ask for no consent.
  async loadExistingGrant({ oidc }) {
    const grant = new provider.Grant({ clientId: "intranet", accountId: oidc.session.accountId });
    grant.addOIDCScope("openid");
    await grant.save();
    return grant;
  },
});
const answer = provider.callback();
const { hostname, port } = new URL(origin);
createServer({ key: readFileSync(pem), cert: readFileSync(pem) }, (request, response) => {
  console.log(JSON.stringify({ url: request.url, cookie: request.headers.cookie ?? "" }));
  answer(request, response);
}).listen(port, hostname);
