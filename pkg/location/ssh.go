package location

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/pkg/sftp"
	"github.com/skeema/knownhosts"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
)

// hostKeyError means that the server could not prove who it is.
type hostKeyError struct{ error }

// sftpSession is one SSH connection, shared by all callers.
type sftpSession struct {
	*sftp.Client
	connection net.Conn
}

func connectSFTP(ctx context.Context, at address, options Options, stall time.Duration) (*sftpSession, error) {
	server := at.server()
	user := server.User.Username()
	if user == "" {
		return nil, errors.New("an SFTP URL needs a user, as in sftp://user@host/path")
	}
	hostPort := net.JoinHostPort(server.Hostname(), cmp.Or(server.Port(), "22"))
	settings := &ssh.ClientConfig{User: user}
	if err := trustKnownHosts(settings, cmp.Or(options.KnownHosts, inSSHFolder("known_hosts")), hostPort); err != nil {
		return nil, err
	}
	keys, release, err := userKeys(ctx, options.PrivateKeys[user], stall)
	if err != nil {
		return nil, opaque(fmt.Sprintf("the private_keys setting for %q", user), err)
	}
	defer release()
	if password, ok := server.User.Password(); ok {
		settings.Auth = append(settings.Auth, ssh.Password(password), answerWith(password))
	}
	settings.Auth = append(settings.Auth, ssh.PublicKeys(keys...))

	connection, err := dialer(stall)(ctx, "tcp", hostPort)
	if err != nil {
		return nil, classifyNetwork(err)
	}
	defer context.AfterFunc(ctx, func() { _ = connection.Close() })()
	client, err := logIn(connection, hostPort, settings)
	if err != nil {
		_ = connection.Close()
		return nil, err
	}
	return &sftpSession{Client: client, connection: connection}, nil
}

// answerWith serves the servers that take a password only as the answer to a prompt, as those with PAM do.
func answerWith(password string) ssh.AuthMethod {
	return ssh.KeyboardInteractive(func(_, _ string, questions []string, shown []bool) ([]string, error) {
		answers := make([]string, len(questions))
		if len(questions) == 1 && !shown[0] {
			answers[0], password = password, "" // A second prompt is for something else, or follows a refusal.
		}
		return answers, nil
	})
}

func logIn(connection net.Conn, hostPort string, settings *ssh.ClientConfig) (*sftp.Client, error) {
	secure, channels, requests, err := ssh.NewClientConn(connection, hostPort, settings)
	if refused, ok := errors.AsType[hostKeyError](err); ok {
		return nil, refused
	}
	var client *sftp.Client
	if err == nil {
		client, err = sftp.NewClient(ssh.NewClient(secure, channels, requests), sftp.UseConcurrentWrites(true))
	}
	switch {
	case err == nil:
		return client, nil
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.As(err, new(net.Error)):
		return nil, transient(err)
	case errors.As(err, new(*ssh.AlgorithmNegotiationError)):
		return nil, fmt.Errorf("%w; if the server has a new type of host key, add that to known_hosts", err)
	}
	return nil, fmt.Errorf("cannot log in as %q; check the password, or name the user's key file in the private_keys setting: %w", settings.User, err)
}

// inSSHFolder returns "" for a user without a home, which is a file that does not exist.
func inSSHFolder(name string) string {
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return filepath.Join(home, ".ssh", name)
}

func trustKnownHosts(settings *ssh.ClientConfig, file, hostPort string) error {
	hosts, err := knownhosts.NewDB(file)
	if errors.Is(err, fs.ErrNotExist) {
		hosts, err = knownhosts.NewDB()
	}
	if err != nil {
		return opaque("known_hosts", err)
	}
	// Left alone, the server might pick a type of key that the file lacks.
	settings.HostKeyAlgorithms = hosts.HostKeyAlgorithms(hostPort)
	settings.HostKeyCallback = func(name string, remote net.Addr, key ssh.PublicKey) error {
		err := hosts.HostKeyCallback()(name, remote, key)
		host, port, _ := net.SplitHostPort(hostPort)
		switch {
		case err == nil:
			return nil
		case knownhosts.IsHostUnknown(err):
			err = fmt.Errorf("the server's host key (%s %s) is not known; check that fingerprint with its owner, then run: ssh-keyscan -p %s %s >> %s",
				key.Type(), ssh.FingerprintSHA256(key), port, host, cmp.Or(file, "~/.ssh/known_hosts"))
		case knownhosts.IsHostKeyChanged(err):
			err = fmt.Errorf("the server's host key has changed (now %s %s), so this may be an impostor; if its owner confirms the change, run: ssh-keygen -f %s -R '%s'",
				key.Type(), ssh.FingerprintSHA256(key), file, knownhosts.Normalize(hostPort))
		}
		return hostKeyError{err}
	}
	return nil
}

// userKeys returns the key in file or, if none is named, those of the agent and
// the default ones. They can sign until release is called.
func userKeys(ctx context.Context, file string, stall time.Duration) (keys []ssh.Signer, release func(), err error) {
	release = func() {}
	if file != "" {
		key, err := readKey(file)
		return []ssh.Signer{key}, release, err
	}
	// As with ssh itself, a source that has nothing to offer is passed over.
	if socket := os.Getenv("SSH_AUTH_SOCK"); socket != "" {
		if connection, err := dialer(stall)(ctx, "unix", socket); err == nil {
			keys, _ = agent.NewClient(connection).Signers()
			release = func() { _ = connection.Close() }
		}
	}
	for _, name := range []string{"id_ed25519", "id_ecdsa", "id_rsa"} {
		if key, err := readKey(inSSHFolder(name)); err == nil {
			keys = append(keys, key)
		}
	}
	return keys, release, nil
}

func readKey(file string) (ssh.Signer, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	key, err := ssh.ParsePrivateKey(content)
	if errors.As(err, new(*ssh.PassphraseMissingError)) {
		return nil, fmt.Errorf("%s has a passphrase; load it with ssh-add and leave it out of this setting", file)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return key, nil
}
