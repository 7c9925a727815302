/* The listening socket: the one that systemd passes, or else one for `listen`. */
#pragma once

#include <netinet/in.h>

#include "service/settings.h"

struct address {
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
        struct sockaddr_storage storage;
    };
    socklen_t size;
};

bool address_parse(struct address *, const char *text, struct error *);

/* Refuses an address beyond loopback, unless there is a token or it is waived. */
bool address_check_exposure(const struct address *, const struct settings *, struct error *);

/* "http://127.0.0.1:8484". An address that means every interface is given as loopback. */
void address_to_url(const struct address *, char *url, size_t capacity);

/* The socket and where it is bound, or -1. */
int listener_open(const struct settings *, struct address *, struct error *);
