/* The daemon's life: start each part, watch, and stop them in reverse. */
#include "service/serve.h"

#include <malloc.h>
#include <math.h>
#include <signal.h>
#include <sys/resource.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "catalog/catalog.h"
#include "http/body/spool.h"
#include "http/server.h"
#include "jobs/jobs.h"
#include "service/listener.h"

#define TICK_SECONDS 0.25
#define TRIM_TICKS 20
#define FAREWELL_SECONDS 3 /* in which health checks can see why a spoiled process is leaving */

static sigset_t our_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGHUP);
    return signals;
}

static void reload(struct settings *settings)
{
    struct error error;
    if (!settings->token_file)
        log_line(LOG_NOTICE, "SIGHUP: there is no token-file to read again");
    else if (settings_read_token(settings, &error))
        log_line(LOG_NOTICE, "SIGHUP: read token-file again");
    else
        log_line(LOG_ERR, "SIGHUP: the token stays as it was; %s", error.message);
}

/* Whether a signal has asked to stop. */
static bool await_signal(struct settings *settings, double seconds)
{
    sigset_t signals = our_signals();
    int number =
        sigtimedwait(&signals, NULL, &(struct timespec){ .tv_nsec = (long)(seconds * 1e9) });
    if (number == SIGHUP)
        reload(settings);
    return number == SIGTERM || number == SIGINT;
}

static void return_spare_memory(const struct scheduler_report *report)
{
    spool_trim();
    if (report->runs == 0) /* or each thread's arena keeps the most that it ever held */
        malloc_trim(0);
}

/* False if the process must be restarted, true if it was asked to stop. */
static bool watch(struct settings *settings)
{
    uint64_t watchdog_us;
    bool has_watchdog = sd_watchdog_enabled(false, &watchdog_us) > 0;
    double tick = has_watchdog ? fmin(TICK_SECONDS, (double)watchdog_us * 1e-6 / 4) : TICK_SECONDS;
    for (uint64_t ticks = 0;; ticks++) {
        struct scheduler_report report = scheduler_report(settings->site.scheduler);
        if (report.spoiled)
            return false;
        if (has_watchdog && report.ready > 0) /* only a restart brings a device back */
            sd_notify(false, "WATCHDOG=1");
        if (ticks % TRIM_TICKS == 0)
            return_spare_memory(&report);
        if (await_signal(settings, tick))
            return true;
    }
}

/* Another signal cuts it short. */
static void drain(struct server *server, struct settings *settings, double min_seconds)
{
    double start = clock_now(), spent = 0;
    while (spent < settings->drain_seconds && (spent < min_seconds || server_is_busy(server)) &&
           !await_signal(settings, 0.01))
        spent = clock_now() - start;
}

static void announce(const struct settings *settings, const struct address *address)
{
    char url[96];
    address_to_url(address, url, sizeof url);
    printf("mandeld is at %s%s/\n", url, settings->site.base_path);
    fflush(stdout);
    sd_notifyf(false, "READY=1\nSTATUS=Serving %s%s/", url, settings->site.base_path);
}

static bool run_server(struct server *server, struct settings *settings, struct error *error)
{
    bool asked = watch(settings);
    server_refuse_work(server);
    if (asked)
        server_stop_listening(server);
    sd_notify(false, "STOPPING=1");
    log_line(asked ? LOG_NOTICE : LOG_ERR, "stopping%s", asked ? "" : " after a device fault");
    drain(server, settings, asked ? 0 : FAREWELL_SECONDS);
    server_stop(server);
    return asked || fail(error, STATUS_DEVICE, "a device hung or faulted, so a restart is needed");
}

#define SLOW_F64_RATIO 8 /* cards are at 2 or 3, or else at 32 or 64 */

static bool start_devices(struct settings *settings, struct error *error)
{
    struct scheduler_options options = { settings->devices, settings->hang_seconds,
                                         catalog_self_test };
    struct scheduler *scheduler = settings->site.scheduler = scheduler_start(&options, error);
    for (int i = 0; scheduler && i < scheduler_report(scheduler).devices; i++) {
        struct device_report device = scheduler_device_report(scheduler, i);
        char advice[128] = "";
        if (device.info.f64_ratio >= SLOW_F64_RATIO)
            snprintf(advice, sizeof advice, "; it is %d times slower at f64, %s",
                     device.info.f64_ratio,
                     settings->site.is_fast_by_default
                         ? "and default-precision is fast"
                         : "so default-precision=fast would draw most pictures sooner");
        log_line(LOG_NOTICE, "%s is %s: %s%s", device.info.id, device_state_name(device.state),
                 device.info.name, advice);
    }
    return scheduler != NULL;
}

static bool start_jobs(struct settings *settings, struct error *error)
{
    struct site *site = &settings->site;
    struct jobs_options options = { site->scheduler, &site->limits, site->max_queue,
                                    settings->job_retention_seconds };
    return (site->state = state_open(site->state_dir, settings->node, site->max_disk, error)) &&
           (site->jobs = jobs_start(site->state, &options, error));
}

/* The usual soft limit, 1024, is there for select(), which nothing here uses. */
static void allow_many_files(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

static bool serve_with(struct settings *settings, struct error *error)
{
    sigset_t signals = our_signals();
    pthread_sigmask(SIG_BLOCK, &signals, NULL); /* in every thread to come */
    log_set_level(settings->log_priority);
    memory_set_limit(settings->max_memory);
    allow_many_files();

    struct address address;
    int listener = listener_open(settings, &address, error);
    if (listener < 0)
        return false;
    struct server *server = orbits_start(&settings->orbits, error) &&
                                    start_devices(settings, error) && start_jobs(settings, error)
                                ? server_start(&settings->site, listener, error)
                                : NULL;
    if (server)
        announce(settings, &address);
    else
        close(listener);
    bool served = server && run_server(server, settings, error);
    jobs_stop(settings->site.jobs);
    state_close(settings->site.state);
    if (settings->site.scheduler)
        scheduler_stop(settings->site.scheduler);
    orbits_stop();
    return served;
}

static bool serve(const struct args *flags, struct error *error)
{
    struct settings settings;
    bool served = settings_load(&settings, flags, error) && serve_with(&settings, error);
    settings_free(&settings);
    return served;
}

static bool check_config(const struct args *flags, struct error *error)
{
    struct settings settings;
    struct address address;
    bool good = settings_load(&settings, flags, error) &&
                address_parse(&address, settings.listen, error) &&
                address_check_exposure(&address, &settings, error);
    for (const struct param *key = setting_params; good && key->name; key++) {
        const struct arg *given = args_find(&settings.args, key->name);
        printf("%s = %s\n", key->name, given ? given->text : key->fallback ? key->fallback : "");
    }
    settings_free(&settings);
    return good;
}

const struct command serve_command = {
    .name = "serve",
    .summary = "Serve the API and the viewer",
    .params = PARAM_TABLES(config_params, setting_params),
    .run = serve,
};

const struct command check_config_command = {
    .name = "check-config",
    .summary = "Check the configuration, and print what `serve` would use",
    .params = PARAM_TABLES(config_params, setting_params),
    .run = check_config,
};
