#include "http/routes/assets.h"

#include <string.h>

const struct asset *asset_find(const char *path)
{
    for (const struct asset *asset = embedded_assets; asset->path; asset++)
        if (strcmp(asset->path, path) == 0)
            return asset;
    return NULL;
}
