// With no validator, Swagger UI sends the schema's address to no other host.
SwaggerUIBundle({
  url: "openapi.json",
  dom_id: "#reference",
  validatorUrl: null,
  deepLinking: true,
});
