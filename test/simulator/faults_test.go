package simulator

import (
	"maps"
	"math/rand/v2"
	"slices"
	"time"
)

type fault string

const (
	none fault = ""
	// A crash kills the calling process before or after its call takes effect.
	crashBefore fault = "crash before"
	crashAfter  fault = "crash after"
	// pause freezes the process for long enough to be thought dead. It wakes as a zombie.
	pause fault = "pause"
	// A timeout fails the call, which takes effect never, at once or later.
	timeoutLost      fault = "timeout, lost"
	timeoutCommitted fault = "timeout, committed"
	timeoutLate      fault = "timeout, committed later"
	dropMessage      fault = "drop message"
	repeatMessage    fault = "repeat message"
	delayMessage     fault = "delay message"
	// forget undoes the store's last writes, decisions included.
	forget        fault = "forget"
	stopAndResume fault = "stop and resume"

	// These are only counted.
	starterCrash    fault = "crash of the starter"
	forgottenChoice fault = "forgotten decision"
	approverCrash   fault = "crash of an approver"
	rerunnerCrash   fault = "crash of a re-runner"
	collectorCrash  fault = "crash of a collection"
	strandedVersion fault = "version that lost its footing"
	senderCrash     fault = "crash of a sender"
	lostCursor      fault = "run that a rival took the rows from"
	collectedRun    fault = "collected run"
	lostMarker      fault = "run that outlived a forgotten stop, re-run"
	// The store forgot the input of a follow-up, which failed. It was spare, or else had to be re-run.
	spareOrphan  fault = "follow-up that lost its input, spare"
	rerunsOrphan fault = "follow-up that lost its input, re-run"
)

// targets lists the calls that each fault can strike.
var targets = map[fault][]class{
	crashBefore:      {anyCall, storeWrite, storeDecide, queueSend, fileCall, fileMove},
	crashAfter:       {storeWrite, storeDecide, queueSend},
	pause:            {anyCall, storeWrite, storeDecide, fileCall, fileMove},
	timeoutLost:      {storeRead, storeWrite, storeDecide, queueSend},
	timeoutCommitted: {storeWrite, storeDecide, queueSend},
	timeoutLate:      {storeWrite, storeDecide, queueSend},
	dropMessage:      {queueSend},
	repeatMessage:    {queueSend},
	delayMessage:     {queueSend},
	forget:           {anyCall, storeWrite, storeDecide, fileMove},
	stopAndResume:    {anyCall, storeDecide, fileCall, fileMove},
}

var faultKinds = slices.Sorted(maps.Keys(targets))

// maxDeaths stays below the number at which the engine rightly gives up on a batch.
const maxDeaths = 3

// trap strikes the first call of a class from a step on.
type trap struct {
	fault fault
	class class
	from  int
}

// setTraps draws the faults of a schedule that takes about that many steps without them.
func setTraps(random *rand.Rand, steps int) (traps []trap) {
	deaths := 0
	for range 2 + random.IntN(12) {
		kind := faultKinds[random.IntN(len(faultKinds))]
		if kind == crashBefore || kind == crashAfter || kind == pause {
			if deaths++; deaths > maxDeaths {
				continue
			}
		}
		t := trap{fault: kind, class: targets[kind][random.IntN(len(targets[kind]))], from: random.IntN(steps * 5 / 4)}
		// The start and the publishing are short, and would seldom be struck.
		switch random.IntN(10) {
		case 0:
			t.from = random.IntN(steps / 20)
		case 1, 2:
			t.from = steps - random.IntN(steps/4)
		}
		traps = append(traps, t)
	}
	return traps
}

// strike lets a call go ahead, with any fault that lay in wait for it.
func (w *world) strike(c *call) {
	i := slices.IndexFunc(w.traps, func(t trap) bool { return t.from <= w.step && (t.class == anyCall || t.class == c.class) })
	if i < 0 {
		w.release(c, none)
		return
	}
	f := w.traps[i].fault
	w.traps = slices.Delete(w.traps, i, i+1)
	w.fired[f]++
	switch f {
	case pause:
		w.note(c.process.name + " pauses before " + c.text)
		c.process.paused = true
		w.join(c)
		w.after(2*time.Second+w.upTo(10*time.Second), func() { c.process.paused = false })
		return
	case forget:
		w.forget(1 + w.random.IntN([]int{4, 20, 150}[w.random.IntN(3)]))
	case stopAndResume:
		w.stopAndResume()
	}
	w.release(c, f)
}
