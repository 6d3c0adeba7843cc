// Package regreenprobe counts a test's steps, and runs single tests on request.
package regreenprobe

import (
	"bufio"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

// Candidate is the one whose variants run, or 0.
var Candidate int

// Tests holds each test function by its name.
var Tests = map[string]interface{}{}

var (
	steps, budget uint64 = 0, 1 << 62
	clock         uint64
	hits          []uint64
	failed        bool
	said          string
	stopped       int32
	deadline      = time.Duration(1 << 62)
	began         = time.Now()
	hasFailed     = func() bool { return false }
	endSoon       = func() {}
)

const (
	stepsPerLookAtTheTime = 8
	// For a test whose time is up to reach a probe, and for one that is stopped to end.
	grace = 50 * time.Millisecond
)

type stop struct{}

// Hit stands before a statement of the project.
func Hit(probe int) {
	steps++
	if hits != nil {
		hits[probe] = clock + 1
	}
	isLate := steps%stepsPerLookAtTheTime == 0 && time.Since(began) > deadline
	if isLate || steps > budget || atomic.LoadInt32(&stopped) != 0 {
		if atomic.CompareAndSwapInt32(&stopped, 0, 1) {
			endSoon()
		}
		panic(stop{})
	}
}

// Step stands before a statement of a test, which ends at its first failure.
func Step(probe int) {
	if failed || hasFailed() {
		panic(stop{})
	}
	clock++
	Hit(probe)
}

// Guard is deferred in every test, so that a panic fails the test and spares the process.
func Guard() {
	if recover() != nil {
		failed = true
	}
}

// Hear takes the words with which a scenario fails.
func Hear(words string) {
	said = words
}

// Watch names the test whose failure ends the run.
func Watch(test interface{ Failed() bool }) {
	hasFailed = test.Failed
}

// Serve answers requests until there are no more. It takes a function that runs the tests which match a pattern.
func Serve(run func(name, pattern string) (found, passed bool)) {
	requests, recorded := bufio.NewReader(os.Stdin), make([]uint64, 1<<20)
	channel := os.Stdin
	os.Stdin, _ = os.Open(os.DevNull)
	os.Stdout, _ = os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	watchdog := time.AfterFunc(time.Hour, func() { answer(channel, "stopped", true) })
	watchdog.Stop()
	// Code may recover from a stop and go on, as fmt does around a String method.
	endSoon = func() { watchdog.Reset(grace) }
	fmt.Fprintln(channel, "{}")
	for {
		line, err := requests.ReadString('\n')
		if err != nil {
			os.Exit(0)
		}
		fields := strings.Split(line, "\t")
		Candidate, _ = strconv.Atoi(fields[0])
		budget, _ = strconv.ParseUint(fields[1], 10, 64)
		millis, _ := strconv.Atoi(fields[2])
		steps, clock, failed, stopped, hits, said = 0, 0, false, 0, nil, ""
		forced = strings.Split(strings.TrimSpace(fields[6]), ",")
		if fields[3] == "1" {
			hits = recorded
		}
		names := strings.Split(fields[4], "/")
		top := names[0]
		for at, name := range names {
			names[at] = "^" + regexp.QuoteMeta(name) + "$"
		}
		limit := time.Duration(millis) * time.Millisecond
		deadline = time.Since(began) + limit
		// While no timer is pending, Go ends a deadlock at once. Its probes are then lost, so a run that records waits.
		if hits != nil {
			watchdog.Reset(limit + grace)
		}
		found, passed := run(top, strings.Join(names, "/"))
		if isWatched := hits != nil || stopped != 0; !watchdog.Stop() && isWatched {
			select {}
		}
		deadline = 1 << 62
		answer(channel, verdict(found, passed), false)
	}
}

func answer(channel *os.File, is string, isLast bool) {
	const line = `{"is":%q,"steps":%d,"clock":%d,"hits":[%s],"said":"%.32768x","is_last":%t}` + "\n"
	fmt.Fprintf(channel, line, is, steps, clock, taken(), said, isLast)
	if isLast {
		os.Exit(0)
	}
}

func verdict(found, passed bool) string {
	switch {
	case !found:
		return "missing"
	case stopped != 0:
		return "stopped"
	case passed && !failed:
		return "passed"
	}
	return "failed"
}

func taken() string {
	var all []string
	for probe, last := range hits {
		if last != 0 {
			all = append(all, fmt.Sprintf("[%d,%d]", probe, last-1))
			hits[probe] = 0
		}
	}
	return strings.Join(all, ",")
}
