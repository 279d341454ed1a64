// The API's reference page.

import { keepToken, keptToken } from "./token.js";

const spec = await (await fetch("openapi.json")).json();

SwaggerUIBundle({
  // Behind a proxy, the routes are beside this page and not at the root of the host.
  spec: { ...spec, servers: [{ url: new URL(".", location).href.slice(0, -1) }] },
  dom_id: "#reference",
  // With no validator, Swagger UI sends the schema's address to no other host.
  validatorUrl: null,
  deepLinking: true,
  requestInterceptor(request) {
    const given = request.headers.Authorization?.replace(/^Bearer /, "");
    if (given) keepToken(given);
    else if (keptToken()) request.headers.Authorization = `Bearer ${keptToken()}`;
    return request;
  },
});
