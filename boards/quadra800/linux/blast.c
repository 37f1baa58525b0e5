/* Small frames from pktgen, the kernel's own packet generator. */

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "init.h"

#define CONTROL "/proc/net/pktgen/pgctrl"
#define STREAM "/proc/net/pktgen/" CARD
#define RESULT "Result: OK: "

/* One buffer sent again and again, addressed to nobody, as on the PC. */
static const char *const SETTINGS[] = {
    "count 0",  "delay 0", "pkt_size 60", "clone_skb 1000000", "burst 32",
    "dst_mac 02:00:00:00:00:00", "dst 192.0.2.254",
};

void blast(const char *address, int seconds) {
    control("/proc/net/pktgen/kpktgend_0", "add_device " CARD);
    for (size_t index = 0; index < sizeof SETTINGS / sizeof *SETTINGS; index++)
        control(STREAM, SETTINGS[index]);
    printf("ready %s\n", address);
    pid_t timer = fork();
    require(timer >= 0, "cannot start the timer");
    if (timer == 0) {
        sleep(seconds);
        control(CONTROL, "stop");
        _exit(0);
    }
    /* This returns when the stream has stopped. */
    control(CONTROL, "start");

    char state[4096];
    read_text(STREAM, state, sizeof state);
    char *result = strstr(state, RESULT);
    errno = ENODATA;
    require(result != NULL, "pktgen sent nothing");
    for (char *line = strtok(result + strlen(RESULT), "\n"); line; line = strtok(NULL, "\n"))
        printf("pktgen: %s\n", line + strspn(line, " "));
}
