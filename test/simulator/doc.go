// Package simulator runs the real engine, daemon and node kinds through seeded
// schedules of faults, in virtual time.
//
// Every call to the store, the queue or a file waits for one scheduler, which
// lets one through at a time and may turn it into a fault. A seed therefore
// gives the same schedule each time. Every schedule must end with its runs
// succeeded and the same output bytes, and never show a partial file. In a third
// of them, operators also race to re-run, approve and collect. A tenth as many
// more send rows through two datasets, where each must arrive once.
//
//	go test ./test/simulator                      a few hundred schedules
//	go test ./test/simulator -schedules 5000
//	go test ./test/simulator -run EverySchedule -v -calls -seed 17
package simulator
