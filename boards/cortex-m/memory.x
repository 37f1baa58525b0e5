/* A program that outgrows these does not link. */
MEMORY {
    FLASH : ORIGIN = 0x08000000, LENGTH = 64K
    RAM : ORIGIN = 0x20000000, LENGTH = 32K
}
