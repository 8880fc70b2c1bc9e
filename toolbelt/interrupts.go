package toolbelt

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// interrupts turns Ctrl-C and SIGTERM into contexts. The first asks for a clean
// stop, the second abandons the work in hand, and a third ends the process.
type interrupts struct {
	first, second context.Context
	stop          func()
}

func watchInterrupts(ctx context.Context) interrupts {
	second, abandon := context.WithCancel(context.WithoutCancel(ctx))
	first, drain := context.WithCancel(ctx)
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		defer signal.Stop(signals)
		for _, cancel := range []context.CancelFunc{drain, abandon} {
			select {
			case <-signals:
			case <-second.Done():
			}
			cancel()
		}
	}()
	return interrupts{first: first, second: second, stop: abandon}
}
