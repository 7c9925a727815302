/* The OpenAPI 3.1 document, written from the tables of routes and parameters. */
#pragma once

#include "http/exchange/router.h"
#include "http/site.h"

struct blob *openapi_document(const struct router *, const struct site *, struct error *);
