#include "device/kinds.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define QUOTED(word) #word
#define TEXT_OF(macro) QUOTED(macro)

static const struct device_ops *kinds[16] = { &cuda_device, &cpu_device };

void device_add_kind(const struct device_ops *kind)
{
    const struct device_ops **place = kinds;
    while (*place)
        place++;
    *place = kind;
}

const char *device_option(const struct device *device)
{
    const char *colon = strchr(device->info.id, ':');
    return colon ? colon + 1 : "";
}

static const struct device_ops *kind_of(const char *id)
{
    size_t length = strcspn(id, ":");
    for (const struct device_ops **kind = kinds; *kind; kind++)
        if (strlen((*kind)->kind) == length && strncmp((*kind)->kind, id, length) == 0)
            return *kind;
    return NULL;
}

static bool add(struct device_list *list, const char *id, size_t length, struct error *error)
{
    if (list->count == MAX_DEVICES)
        return fail(error, STATUS_INVALID, "devices lists more than %d", MAX_DEVICES);
    struct device *device = &list->devices[list->count++];
    *device = (struct device){ 0 };
    snprintf(device->info.id, sizeof device->info.id, "%.*s", (int)length, id);
    device->ops = kind_of(device->info.id);
    bool is_bad_card = device->ops == &cuda_device &&
                       !cuda_place_parse(&(struct cuda_place){ 0 }, device_option(device));
    if (is_bad_card && strchr(device->info.id, '/'))
        return fail(error, STATUS_INVALID,
                    "in devices, a share of a card is cuda:0/KofN, with K from 1 to N and N at "
                    "most %d; not '%s'",
                    MAX_DEVICES, device->info.id);
    if (!device->ops || length >= sizeof device->info.id || is_bad_card)
        return fail(error, STATUS_INVALID,
                    "devices must be auto, cuda or a list such as cuda:0,cuda:2,cpu; not '%s'",
                    device->info.id);
    device->info.kind = device->ops->kind;
    return true;
}

static bool split(struct device_list *list, const char *setting, struct error *error)
{
    list->count = 0;
    for (const char *entry = setting;; entry++) {
        entry += strspn(entry, " ");
        size_t length = strcspn(entry, ","), trimmed = length;
        while (trimmed && entry[trimmed - 1] == ' ')
            trimmed--;
        if (!add(list, entry, trimmed, error))
            return false;
        entry += length;
        if (!*entry)
            return true;
    }
}

bool device_list_check(const char *setting, struct error *error)
{
    struct device_list list;
    return strcmp(setting, "auto") == 0 || split(&list, setting, error);
}

/* A plain `cuda` stands for every visible GPU. */
static bool add_visible(struct device_list *list, const struct device *entry, struct error *error)
{
    const char *id = entry->info.id, *option = device_option(entry);
    if (entry->ops != &cuda_device)
        return add(list, id, strlen(id), error);
    int visible = cuda_device_count(error);
    if (visible == 0)
        return fail_within(error, "devices names %s, but there is no GPU: ", id);
    if (*option && strtod(option, NULL) >= visible)
        return fail(error, STATUS_DEVICE, "devices names %s, but the last visible GPU is cuda:%d",
                    id, visible - 1);
    if (*option)
        return add(list, id, strlen(id), error);
    for (int ordinal = 0; ordinal < visible; ordinal++) {
        char numbered[sizeof entry->info.id];
        if (!add(list, numbered, snprintf(numbered, sizeof numbered, "cuda:%d", ordinal), error))
            return false;
    }
    return true;
}

bool device_list_parse(struct device_list *list, const char *setting, struct error *error)
{
    list->count = 0;
    list->fallback[0] = '\0';
    if (strcmp(setting, "auto") == 0) {
        struct error reason;
        bool has_gpu = cuda_device_count(&reason) > 0;
        if (!has_gpu)
            snprintf(list->fallback, sizeof list->fallback, "%s", reason.message);
        setting = has_gpu ? "cuda" : "cpu";
    }

    struct device_list entries;
    if (!split(&entries, setting, error))
        return false;
    if (strchr(setting, '/')) /* the driver reads this once, when the GPUs are counted */
        setenv("CUDA_DEVICE_MAX_CONNECTIONS", TEXT_OF(CUDA_CONNECTIONS), true);
    for (int i = 0; i < entries.count; i++)
        if (!add_visible(list, &entries.devices[i], error))
            return false;
    for (int i = 0; i < list->count; i++)
        for (int j = 0; j < list->count; j++)
            list->devices[i].siblings += list->devices[i].ops == list->devices[j].ops;
    return true;
}
