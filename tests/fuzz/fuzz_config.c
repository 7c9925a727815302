/* The configuration file, and the value of each key. */
#include <sys/mman.h>
#include <unistd.h>

#include "service/settings.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int fd = memfd_create("config", 0);
    assert(fd >= 0 && write(fd, data, size) == (ssize_t)size);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);

    /* An empty flag beats the file, so that no input can have some other file opened. */
    struct args flags = { 0 };
    struct error error = { 0 };
    assert(args_add(&flags, "config", path, &error) && args_add(&flags, "token-file", "", &error));

    struct settings settings;
    if (settings_load(&settings, &flags, &error))
        assert(settings.listen && settings.devices && *settings.node && settings.max_memory >= MIB);
    else
        assert_refusal(&error);
    settings_free(&settings);
    args_free(&flags);
    close(fd);
    return 0;
}
