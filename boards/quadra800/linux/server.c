/* Echo, source and sink: a process per client, with blocking calls on large buffers. */

#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "init.h"

#define ECHO_PORT 7
#define SOURCE_PORT 19
#define SINK_PORT 5001
#define BACKLOG 128

static char buffer[256 * 1024] __attribute__((aligned(4096)));

static int write_all(int client, const char *bytes, ssize_t len) {
    for (ssize_t written; len > 0; bytes += written, len -= written)
        if ((written = write(client, bytes, len)) < 0)
            return 0;
    return 1;
}

static void echo(int client) {
    ssize_t len;
    while ((len = read(client, buffer, sizeof buffer)) > 0 && write_all(client, buffer, len)) {}
}

/* RFC 864's pattern: lines of 72 printable characters, each starting one further on. */
static void source(int client) {
    enum { PRINTABLE = 95, COLUMNS = 72, LINE = COLUMNS + 2, PERIOD = PRINTABLE * LINE };
    int len = sizeof buffer - sizeof buffer % PERIOD;
    for (int index = 0; index < len; index++) {
        int column = index % LINE;
        buffer[index] =
            column < COLUMNS ? ' ' + (index / LINE + column) % PRINTABLE : "\r\n"[column - COLUMNS];
    }
    while (write_all(client, buffer, len)) {}
}

static double uptime(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + now.tv_nsec * 1e-9;
}

static void sink(int client) {
    double start = uptime();
    long long total = 0;
    for (ssize_t len; (len = read(client, buffer, sizeof buffer)) > 0;)
        total += len;
    double seconds = uptime() - start;
    printf("ttcp-r: %lld bytes in %.2f real seconds = %.2f KB/sec +++\n", total, seconds,
           total / 1024.0 / seconds);
}

/* For both versions of IP. */
static int bound(int type, int port) {
    struct sockaddr_in6 any = {.sin6_family = AF_INET6, .sin6_port = htons(port)};
    int handle = socket(AF_INET6, type, 0);
    require(bind(handle, (struct sockaddr *)&any, sizeof any) == 0, "cannot open a port");
    return handle;
}

static void offer(int port, void (*service)(int)) {
    int listener = bound(SOCK_STREAM, port);
    require(listen(listener, BACKLOG) == 0, "cannot listen");
    pid_t child = fork();
    require(child >= 0, "cannot start a service");
    while (child == 0) {
        /* A client that fails, or finds no room, is simply disconnected. */
        int client = accept(listener, NULL, NULL);
        if (client >= 0 && fork() == 0) {
            service(client);
            _exit(0);
        }
        close(client);
    }
}

void serve(const char *address) {
    /* Children then need no reaping, and a client that has gone is an error like any other. */
    signal(SIGCHLD, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    offer(ECHO_PORT, echo);
    offer(SOURCE_PORT, source);
    offer(SINK_PORT, sink);
    int datagrams = bound(SOCK_DGRAM, ECHO_PORT);
    printf("ready %s\n", address);
    for (;;) {
        struct sockaddr_in6 sender;
        socklen_t size = sizeof sender;
        ssize_t len = recvfrom(datagrams, buffer, sizeof buffer, 0, (struct sockaddr *)&sender, &size);
        if (len >= 0)
            sendto(datagrams, buffer, len, 0, (struct sockaddr *)&sender, size);
    }
}
