package worker

import (
	"bufio"
	_ "embed"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"
)

//go:embed worker.py
var workerSource string

// bootstrap runs the worker's source, of the given length, from stdin.
const bootstrap = `import builtins, sys; exec(compile(sys.stdin.buffer.read(%d), "runnel_worker", "exec"), ` +
	`{"__name__": "runnel_worker", "__builtins__": dict(vars(builtins))})`

const greeting = "runnel worker ready\n"

// MaxMessageBytes is the largest request or reply.
const MaxMessageBytes = math.MaxInt32

var errTooLarge = fmt.Errorf("the values of one call to Python pass %d bytes", MaxMessageBytes)

// process is one Python interpreter.
type process struct {
	command  *exec.Cmd
	requests io.Writer
	replies  *bufio.Reader
	output   output
	// sendSource gives the interpreter the worker to run, once.
	sendSource func() error
	// kill ends the interpreter and whatever it started. It may be called at any time.
	kill   func()
	exited chan struct{}
}

func start(options Options) (*process, error) {
	arguments := slices.DeleteFunc(slices.Clone(options.Arguments), func(argument string) bool { return argument == "-" })
	command := exec.Command(options.Interpreter, append(arguments, "-c", fmt.Sprintf(bootstrap, len(workerSource)))...)
	p := &process{command: command, exited: make(chan struct{})}
	if err := p.launch(); err != nil {
		return nil, fmt.Errorf("py_calc needs Python 3.8 or later, but cannot start %s: %w", options.Interpreter, err)
	}
	p.sendSource = sync.OnceValue(func() error {
		_, err := io.WriteString(p.requests, workerSource)
		return err
	})
	go func() {
		_ = command.Wait() // ProcessState has the outcome.
		p.output.flush()
		p.kill()
		close(p.exited)
	}()
	return p, nil
}

// launch starts the interpreter. Its pipes close when it is waited for, which frees whoever is blocked on them.
func (p *process) launch() (err error) {
	p.command.Env, p.command.Stderr = environment(os.Environ()), &p.output
	// A child of the interpreter may hold stderr open.
	p.command.WaitDelay = 200 * time.Millisecond
	if p.requests, err = p.command.StdinPipe(); err != nil {
		return err
	}
	replies, err := p.command.StdoutPipe()
	if err != nil {
		return err
	}
	p.replies = bufio.NewReader(replies)
	p.kill, err = startTethered(p.command)
	return err
}

func (p *process) alive() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// greet sends the worker's source, and skips whatever is printed before that runs.
func (p *process) greet() error {
	if err := p.sendSource(); err != nil {
		return err
	}
	for {
		if line, err := p.replies.ReadString('\n'); err != nil || line == greeting {
			return err
		}
	}
}

// read returns the next reply, reusing the buffer.
func (p *process) read(buffer []byte) ([]byte, error) {
	var header [4]byte
	if _, err := io.ReadFull(p.replies, header[:]); err != nil {
		return nil, err
	}
	size := binary.LittleEndian.Uint32(header[:])
	if size > MaxMessageBytes {
		return nil, errTooLarge
	}
	buffer = slices.Grow(buffer[:0], int(size))[:size]
	_, err := io.ReadFull(p.replies, buffer)
	return buffer, err
}

// write sends a request. A failure shows as a missing reply.
func (p *process) write(request []byte) {
	_, _ = p.requests.Write(binary.LittleEndian.AppendUint32(nil, uint32(len(request))))
	_, _ = p.requests.Write(request)
}

// obituary ends the process, and says how it ended and what it last printed.
func (p *process) obituary() string {
	// A process closes its pipes a moment before its status is known.
	defer time.AfterFunc(time.Second, p.kill).Stop()
	<-p.exited
	if last := p.output.last(); last != "" {
		return fmt.Sprintf("%v; its last output was:\n%s", p.command.ProcessState, last)
	}
	return p.command.ProcessState.String()
}

// activity returns text that changes whenever the process has run. It is empty
// on systems that do not tell.
func (p *process) activity() string {
	folder := fmt.Sprintf("/proc/%d/", p.command.Process.Pid)
	status, _ := os.ReadFile(folder + "stat")
	// The fields after the command's name, of which these four are processor times.
	const firstTime, afterTimes = 11, 15
	fields := strings.Fields(string(status[strings.LastIndexByte(string(status), ')')+1:]))
	if len(fields) < afterTimes {
		return ""
	}
	// This is finer, and so shows a formula that mostly waits for the network.
	scheduling, _ := os.ReadFile(folder + "schedstat")
	return fmt.Sprint(fields[firstTime:afterTimes], string(scheduling))
}
