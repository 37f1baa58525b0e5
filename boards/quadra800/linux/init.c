/* Linux's only program on the Quadra: xtask/linux-init in C, since Rust for m68k miscompiles.
 *
 * The kernel has already brought the card up and given it an address, as its ip= told it to. */

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#include "init.h"

#define SMALLEST_IPV6_MTU 1280
#define RECHECK_MICROS 2000

void require(int is_well, const char *problem) {
    if (is_well)
        return;
    printf("error: %s: %m\n", problem);
    tcdrain(STDOUT_FILENO);
    exit(EXIT_FAILURE);
}

void control(const char *path, const char *value) {
    int file = open(path, O_WRONLY);
    require(file >= 0 && dprintf(file, "%s\n", value) > 0, path);
    close(file);
}

void read_text(const char *path, char *text, int size) {
    int file = open(path, O_RDONLY), len = read(file, text, size - 1);
    require(len >= 0, path);
    text[len] = 0;
    close(file);
}

static struct ifreq request(unsigned long command, struct ifreq value, const char *problem) {
    int handle = socket(AF_INET, SOCK_DGRAM, 0);
    strcpy(value.ifr_name, CARD);
    require(ioctl(handle, command, &value) == 0, problem);
    close(handle);
    return value;
}

/* Returns once the link-local address can be used. */
static void start_ipv6(void) {
    /* Detecting duplicate addresses would add a second of waiting to the start-up time. */
    control("/proc/sys/net/ipv6/conf/" CARD "/accept_dad", "0");
    control("/proc/sys/net/ipv6/conf/" CARD "/disable_ipv6", "0");
    for (char table[1024];; usleep(RECHECK_MICROS)) {
        read_text("/proc/net/if_inet6", table, sizeof table);
        /* 80 is the flags of an address that is no longer tentative. */
        if (strstr(table, " 80     " CARD))
            return;
    }
}

/* The kernel passes the key=value words that it does not know as the environment. */
static int number(const char *key, int otherwise) {
    const char *text = getenv(key);
    if (text == NULL)
        return otherwise;
    char *end;
    long value = strtol(text, &end, 10);
    errno = EINVAL;
    require(value > 0 && *end == 0, key);
    return value;
}

int main(void) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    mkdir("/proc", 0555);
    require(mount("proc", "/proc", "proc", 0, NULL) == 0, "cannot mount /proc");

    int mtu = number("mtu", 1500), seconds = number("seconds", 10);
    request(SIOCSIFMTU, (struct ifreq){.ifr_mtu = mtu}, "cannot set the MTU");
    if (mtu >= SMALLEST_IPV6_MTU)
        start_ipv6();
    struct ifreq own = request(SIOCGIFADDR, (struct ifreq){0}, "the card has no address");
    const char *address = inet_ntoa(((struct sockaddr_in *)&own.ifr_addr)->sin_addr);

    const char *app = getenv("app");
    if (app == NULL || strcmp(app, "blast") != 0)
        serve(address);
    blast(address, seconds);
    tcdrain(STDOUT_FILENO);
    return reboot(RB_POWER_OFF);
}
