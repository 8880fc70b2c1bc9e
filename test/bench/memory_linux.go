package main

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// touchMemory uses and frees that many bytes, or as many as are free. A virtual machine may give
// idle memory back to its host, and the first use of such a page is many times slower. A small
// run finds enough that the run before has used, and a large one would not.
func touchMemory(bytes int64) error {
	const spare = 1 << 30
	var system unix.Sysinfo_t
	if err := unix.Sysinfo(&system); err != nil {
		return err
	}
	if bytes = min(bytes, int64(system.Freeram)*int64(system.Unit)-spare); bytes <= 0 {
		return nil
	}
	memory, err := unix.Mmap(-1, 0, int(bytes), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		return fmt.Errorf("touching free memory: %w", err)
	}
	_ = unix.Madvise(memory, unix.MADV_HUGEPAGE) // It only saves time.
	for at := 0; at < len(memory); at += unix.Getpagesize() {
		memory[at] = 1
	}
	return unix.Munmap(memory)
}
