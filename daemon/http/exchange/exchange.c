#include "http/exchange/exchange.h"

const char *request_header(struct request *request, const char *name)
{
    return MHD_lookup_connection_value(exchange_of(request)->connection, MHD_HEADER_KIND, name);
}

bool request_may_wait(struct request *request)
{
    struct error reason;
    return !exchange_of(request)->server->draining && task_check(&request->task, &reason);
}

int exchange_socket(const struct exchange *exchange)
{
    return MHD_get_connection_info(exchange->connection, MHD_CONNECTION_INFO_CONNECTION_FD)
        ->connect_fd;
}

void exchange_give_up_place(struct exchange *exchange)
{
    struct queue *queue = atomic_exchange(&exchange->place, NULL);
    if (queue)
        queue->taken--;
}

void exchange_suspend(struct exchange *exchange)
{
    client_pause(exchange->client);
    MHD_suspend_connection(exchange->connection);
    exchange->suspended = true;
}

void exchange_unlock_and_resume(struct exchange *exchange)
{
    bool suspended = exchange->suspended;
    exchange->suspended = false;
    pthread_mutex_unlock(&exchange->lock);
    if (suspended)
        MHD_resume_connection(exchange->connection);
}

void exchange_publish(struct exchange *exchange)
{
    pthread_mutex_lock(&exchange->lock);
    exchange->published = true;
    exchange_unlock_and_resume(exchange);
}
