// Package run is the run protocol: it starts, advances, approves, re-runs, describes and collects runs.
//
// It guarantees that:
//
//  1. The store is the truth. A lost, late or repeated message costs only time.
//  2. Nothing is overwritten, and readers see only the attempts that a seal chose.
//  3. Any process may advance any run at any time, and may die at any call.
//  4. A file appears whole or not at all, and only after its node has succeeded and its run's checks have passed.
//  5. A follow-up reads exactly the content that was approved.
//  6. A run's chunks stay for as long as another run has pinned it.
//
// docs/protocol.md lists the records, and says why each race is safe.
//
// # What is stored, and what a process knows of it
//
//	engine.go              Engine, on which every operation is a method
//	errors.go              the classes of error
//	record.go              how values are encoded, and decisions made
//	record_body.go         their versions, and the compression of long ones
//	chain.go               a series of decisions, each keyed by the one before
//	keyspace.go            keyspaces and run numbers
//	definition.go          what a run is started with
//	log.go                 a run's chain of events
//	step.go                a node's chain of steps
//	stage.go               a plan, its pages of attempts, and fingerprints
//	attempt.go             the records of one attempt
//	active.go              the runs that reconcilers look after
//	view.go, node_view.go  the cached view of a run, and of a node
//
// # A run, from start to end
//
//	start.go           a script is compiled, without its credentials
//	define.go          which nodes run, and which gates they stop at
//	prepare.go         the run is stored and numbered, in steps that a schedule can tie to a tick
//	sight.go           whether its sources hold anything new
//	advance.go         each node's next step is decided
//	inputs.go          its first step chooses the copy of each input
//	policy.go, pin.go  a dependency policy may pick another run's, which is pinned there
//	planning.go        the node plans a stage
//	dispatch.go        a message names a batch; the reconciler repeats lost ones
//	claim.go           a worker finds the batch neither done nor live, and records an attempt
//	execute.go         the node writes chunks under the attempt's id; its result is recorded
//	attempt_log.go     what the node printed is kept with it
//	late_sync.go       its chunks are synced last, so that the wait takes no core
//	seal.go            the next step chooses an attempt for each batch
//	checks.go          checks fail or hold a node, and keep back the run's files
//	publish.go         a last stage moves files into place
//	deliver.go         or writes to a database or a dataset
//	staging.go         hidden files are swept, and output folders proved shared
//	settle.go          the end is logged, and the run unlisted
//	notice.go          its notices are sent
//	control.go         a run is stopped and resumed
//
// # Faults
//
//	worker.go    what a daemon calls in its loops
//	liveness.go  heartbeats, and who is taken for dead
//	patrol.go    runs that lost their listing are found again
//	retry.go     whether a batch is tried again
//	repair.go    a lost or corrupt chunk is rebuilt
//
// # Gates
//
//	gate.go       what an operator is shown
//	review.go     the tables behind a gate, and whether it is open
//	unit.go       the units of approval, and their hashes
//	rehearsal.go  what a preview of the gate's files needs
//	approve.go    approving and rejecting
//	verdict.go    what a log says of a gate
//	passage.go    starting from a gate approves it; starting past a check is refused
//	release.go    what the follow-up runs and reads
//	family.go     a run together with its follow-ups
//	heir.go       how a follow-up or a re-run comes into being
//	lineage.go    what it inherits
//
// # Re-runs
//
//	rerun.go       what a re-run is made of
//	correction.go  a corrected script, and when it is refused
//	supersede.go   the parent gives way
//	sources.go     the source files that have changed
//	edits.go       the edits that it would not take in
//	adopt.go       the batches that it keeps
//	forecast.go    what it would do
//
// # Datasets
//
//	intake.go          what a stage takes from a dataset or a stream
//	cursor.go          where a source stands, and whose cursor that is
//	dataset_commit.go  what makes a change happen once
//	datasets.go        rolling back, dropping and collecting
//
// # Reading
//
//	state.go              the states of runs and nodes, and Summary
//	status.go, follow.go  a run's nodes, and waiting for its end
//	history.go            its events and attempts
//	tables.go             its tables, by name
//	overview.go           all keyspaces at a glance
//	audit.go              who did what
//
// # Housekeeping
//
//	collect*.go  which runs gc keeps, and the attempts that a seal passed over
//	retire.go    holds, and retiring and purging one run
//	remains.go   which runs are deleted, so that searches skip them
//	drop.go      erasing a keyspace
//	archive*.go  the archive format; exporting, reading, importing and restoring one
package run
