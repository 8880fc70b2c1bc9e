package endpoint

import "context"

// Await makes a driver's blocking call honour a context. If the context ends
// first, the call finishes in the background and discard, unless nil, gets its result.
func Await[T any](ctx context.Context, call func() (T, error), discard func(T)) (T, error) {
	type outcome struct {
		value T
		err   error
	}
	var none T
	if err := ctx.Err(); err != nil {
		return none, err
	}
	handover := make(chan outcome)
	go func() {
		value, err := call()
		select {
		case handover <- outcome{value, err}:
		case <-ctx.Done():
			if err == nil && discard != nil {
				discard(value)
			}
		}
	}()
	select {
	case result := <-handover:
		return result.value, result.err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}
