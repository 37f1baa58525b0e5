/* What the parts of Linux's init share. */

#define CARD "eth0"

/* Unless `is_well`, prints an `error:` line with errno's text and ends the program. */
void require(int is_well, const char *problem);
/* Writes a value to a file under /proc. */
void control(const char *path, const char *value);
/* Reads as much of a small file as fits, as a terminated string. */
void read_text(const char *path, char *text, int size);

_Noreturn void serve(const char *address);
void blast(const char *address, int seconds);
