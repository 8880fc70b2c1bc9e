package store

import (
	"errors"
	"fmt"
	"regexp"
	"time"
)

// MaxKeyBytes limits a partition, a record's name, a decision's key and a
// daemon's name. None of them may be empty, and all may hold any bytes.
const MaxKeyBytes = 4_000

// HeartbeatLifetime is how long a back end keeps a heartbeat that is not renewed.
const HeartbeatLifetime = time.Minute

var bundleName = regexp.MustCompile(`^[a-z0-9-]{4,100}$`)

// Check refuses a bundle that no writer could have made. Bundles come from
// stored manifests and end up in file names, so back ends check every one.
func (b Bundle) Check() error {
	if b.Class > Index || !bundleName.MatchString(b.Name) {
		return fmt.Errorf("invalid bundle %q of class %d", b.Name, b.Class)
	}
	return nil
}

// CheckBlob is how every back end validates a blob's place and size.
func CheckBlob(bundle Bundle, offset int64, data []byte) error {
	if offset < 0 {
		return fmt.Errorf("bundle %s: negative offset %d", bundle.Name, offset)
	}
	if len(data) > MaxBlobBytes {
		return fmt.Errorf("%w: a blob of %d bytes, and the limit is %d", ErrTooLarge, len(data), MaxBlobBytes)
	}
	return bundle.Check()
}

// CheckRecord is how every back end validates a record, decision or heartbeat before writing it.
func CheckRecord(value []byte, keys ...string) error {
	if len(value) > MaxRecordBytes {
		return fmt.Errorf("%w: a record of %d bytes, and the limit is %d", ErrTooLarge, len(value), MaxRecordBytes)
	}
	for _, key := range keys {
		if key == "" {
			return errors.New("a key in the store may not be empty")
		}
		if len(key) > MaxKeyBytes {
			return fmt.Errorf("%w: a key of %d bytes, and the limit is %d", ErrTooLarge, len(key), MaxKeyBytes)
		}
	}
	return nil
}

// CheckLayout refuses a whole store that is older or newer than this build's.
func CheckLayout(found, known int) error {
	if found < known {
		return fmt.Errorf("the store has format %d and this Runnel reads only format %d: "+
			"it was left as it is, so read it with the Runnel that wrote it, and give this one a new store", found, known)
	}
	return CheckFormat(found, known)
}

// CheckFormat refuses stored data that is newer than this build.
func CheckFormat(found, known int) error {
	if found > known {
		return fmt.Errorf("the store has format %d and this Runnel knows formats up to %d: upgrade Runnel", found, known)
	}
	return nil
}
