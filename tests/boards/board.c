/* The example's platform functions, each passed on to a callback that the test sets. */
#include <stddef.h>
#include <stdint.h>

uintptr_t (*callback)(const char *name, uintptr_t first, uintptr_t second);

uint32_t board_read(uint32_t offset) { return callback("read", offset, 0); }
void board_write(uint32_t offset, uint32_t word) { callback("write", offset, word); }
void *board_allocate(size_t size, uint32_t *address) {
    return (void *)callback("allocate", size, (uintptr_t)address);
}
void board_flush(void *start, size_t size) { callback("flush", (uintptr_t)start, size); }
void board_invalidate(void *start, size_t size) { callback("invalidate", (uintptr_t)start, size); }
void board_sleep(void) { callback("sleep", 0, 0); }
