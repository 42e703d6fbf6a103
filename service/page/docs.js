// Whoever has signed in on the page can try the routes here with the same cookie.
SwaggerUIBundle({
  url: "openapi.json",
  dom_id: "#docs",
  validatorUrl: null,
  requestInterceptor: (request) => ({ ...request, headers: { ...request.headers, "X-Requested-With": "docs" } }),
});
