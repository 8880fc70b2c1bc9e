package location

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"sync"
	"time"

	"github.com/pkg/sftp"
)

type sftpDriver struct {
	options Options
	limits  patience

	mutex    sync.Mutex
	sessions map[string]*lazy[sftpSession] // by authority
}

// with runs do on the server's session. If that turns out to be broken, the
// failure is transient and the next call connects anew.
func (d *sftpDriver) with(ctx context.Context, at address, do func(*sftpSession) error) error {
	slot := d.slot(at)
	session, err := slot.get(func() (*sftpSession, error) {
		session, err := connectSFTP(ctx, at, d.options, d.limits.stall)
		if err == nil {
			go session.keepAlive(d.limits.stall / 3)
		}
		return session, err
	})
	if err != nil {
		return err
	}
	if err = do(session); err == nil || session.answers() {
		return err
	}
	_ = session.connection.Close()
	slot.forget(session)
	return transient(opaque("the connection broke or stalled", err))
}

func (d *sftpDriver) slot(at address) *lazy[sftpSession] {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.sessions == nil {
		d.sessions = map[string]*lazy[sftpSession]{}
	}
	if d.sessions[at.authority] == nil {
		d.sessions[at.authority] = &lazy[sftpSession]{}
	}
	return d.sessions[at.authority]
}

// answers makes a round trip. A refusal is an answer too.
func (s *sftpSession) answers() bool {
	_, err := s.RealPath(".")
	return err == nil || errors.As(err, new(*sftp.StatusError)) || errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist)
}

// keepAlive keeps an idle connection from looking stalled, until it ends.
func (s *sftpSession) keepAlive(interval time.Duration) {
	ended := make(chan struct{})
	go func() {
		_ = s.Wait() // Callers learn the cause from their own calls.
		close(ended)
	}()
	for {
		select {
		case <-ended:
			return
		case <-time.After(interval):
			_ = s.answers()
		}
	}
}

func (d *sftpDriver) stat(ctx context.Context, at address) (info Info, err error) {
	err = d.with(ctx, at, func(session *sftpSession) (err error) {
		info, err = fileVersion(session.Stat(at.folder().path + at.name()))
		info.Coarse = err == nil // The protocol has whole seconds, and no time of status change.
		return err
	})
	return info, err
}

func (d *sftpDriver) list(ctx context.Context, prefix address) (entries []entry, err error) {
	err = d.with(ctx, prefix, func(session *sftpSession) error {
		folder := prefix.folder().path
		found, err := session.ReadDirContext(ctx, folder)
		if err != nil {
			return err
		}
		entries = make([]entry, len(found))
		for i, file := range found {
			entries[i] = entry{name: file.Name(), folder: file.IsDir(), link: file.Mode()&fs.ModeSymlink != 0}
			if entries[i].link {
				target, err := session.Stat(folder + file.Name())
				if err != nil && !session.answers() {
					return err
				}
				entries[i].folder = err == nil && target.IsDir()
			}
		}
		return nil
	})
	return entries, err
}

func (d *sftpDriver) move(ctx context.Context, from, to address) error {
	return d.with(ctx, to, func(session *sftpSession) error {
		if _, err := session.Stat(from.path); err != nil {
			return err
		}
		target, err := followLinks(to.path, session.Lstat, session.ReadLink)
		if err != nil {
			return err
		}
		replaced, err := replaceable(session.Stat(target))
		if err != nil {
			return err
		}
		if replaced == nil && !session.has(posixRename) {
			return session.Rename(from.path, target)
		}
		if err := session.canReplace(replaced); err != nil {
			return err
		}
		if replaced != nil {
			if err := session.chmod(from.path, replaced.Mode().Perm()); err != nil {
				return err
			}
		}
		return session.PosixRename(from.path, target)
	})
}

// The extensions of the protocol that OpenSSH defines.
const (
	posixRename = "posix-rename@openssh.com"
	fileSync    = "fsync@openssh.com"
)

func (s *sftpSession) has(extension string) bool {
	_, ok := s.HasExtension(extension)
	return ok
}

func (s *sftpSession) canReplace(replaced fs.FileInfo) error {
	if replaced != nil && !s.has(posixRename) {
		return fmt.Errorf("this server cannot replace a file atomically (it lacks %s); remove %s first, or write to a new name", posixRename, replaced.Name())
	}
	return nil
}

// chmod passes on a server that has no permissions to keep.
func (s *sftpSession) chmod(name string, mode fs.FileMode) error {
	err := s.Chmod(name, mode)
	if status, ok := errors.AsType[*sftp.StatusError](err); ok && status.FxCode() == sftp.ErrSSHFxOpUnsupported {
		return nil
	}
	return err
}

func (d *sftpDriver) remove(ctx context.Context, at address) error {
	return d.with(ctx, at, func(session *sftpSession) error {
		file, err := session.Lstat(path.Clean(at.path))
		if err != nil {
			return err
		}
		if file.IsDir() {
			return errFolder
		}
		return session.Remove(at.path)
	})
}

func (d *sftpDriver) close() error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for _, slot := range d.sessions {
		if session := slot.made(); session != nil {
			_ = session.connection.Close() // It may have broken already.
		}
	}
	d.sessions = nil
	return nil
}
