package main

import (
	"errors"
	"fmt"
	"os"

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
	// As a file, the memory does not raise this program's peak, which its children would inherit.
	descriptor, err := unix.MemfdCreate("touched", unix.MFD_CLOEXEC)
	if err != nil {
		return fmt.Errorf("touching free memory: %w", err)
	}
	file := os.NewFile(uintptr(descriptor), "touched memory")
	for zeros := make([]byte, 1<<20); bytes > 0 && err == nil; bytes -= int64(len(zeros)) {
		_, err = file.Write(zeros)
	}
	return errors.Join(err, file.Close())
}
