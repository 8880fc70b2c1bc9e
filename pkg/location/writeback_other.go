//go:build !linux

package location

import "os"

func startWriteBack(*os.File, int64, int64) {}
