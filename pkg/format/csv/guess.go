package csv

import (
	"bytes"
)

const (
	// trialRecords is how many records a possible start is tried on.
	trialRecords = 32
	// trialBytes is how far a guess looks for the end of a quoted cell that it seems to be in.
	trialBytes = 8 << 20
)

// guessStart moves a scanner, opened one byte before a span, to where the span's first record seems to begin.
//
// A line starts either between records or inside a quoted cell, so there are
// just two candidates: the first line, and whatever follows the record that it
// would then be finishing. Each is tried against the file's number of fields.
func (s *scanner) guessStart(fields int) error {
	if err := s.seekLineFeed(); err != nil || s.position == s.whole {
		return err
	}
	for {
		start, sure := s.chooseStart(fields)
		if sure || s.exhausted() || len(s.pending()) >= trialBytes {
			s.position = start
			_, err := s.seekRecord()
			return err
		}
		if err := s.slide(); err != nil {
			return err
		}
	}
}

// seekLineFeed moves to the next line feed, or else to the end of the file.
func (s *scanner) seekLineFeed() error {
	for start := s.origin; s.whole == 0 && !s.exhausted(); {
		if s.position = s.filled; s.offset()-start > MaxRecordBytes+1 {
			return &Error{Field: -1, Final: true, Cause: ErrRecordTooLong}
		}
		if err := s.slide(); err != nil {
			return err
		}
	}
	s.position = max(bytes.IndexByte(s.text[:s.whole], '\n'), 0)
	return nil
}

// chooseStart picks a candidate, with the scanner at a line feed, where it stays.
// It is not sure if more of the file might change its mind.
func (s *scanner) chooseStart(fields int) (start int, sure bool) {
	feed := s.here()
	defer s.moveTo(feed)
	outside := s.try(feed.position+1, fields)

	// A quote in place of the line feed makes split begin inside a cell.
	s.moveTo(feed)
	closed := false
	if feed.position+1 < s.whole {
		s.text[feed.position] = '"'
		closed = s.split(0, 0) > 0
		s.text[feed.position] = '\n'
	}
	if !closed {
		return outside.start, outside.fits > 0 && !outside.failed
	}
	inside := s.try(s.position, fields)
	sure = inside.fits > 0 || inside.failed || outside.fits > 1 && !outside.failed
	switch {
	case inside.failed && inside.fits == 0:
		return outside.start, sure
	case outside.failed && outside.end < inside.start:
		return inside.start, sure
	case !s.hasStrayQuote(s.text[outside.start:max(outside.end, inside.start)], false):
		return outside.start, sure
	case (inside.multiline || inside.fits == 0) && !s.hasStrayQuote(s.text[outside.start:inside.start], true):
		// Both fit, but this file does break lines in cells, and the stray quote looks like the end of one.
		return inside.start, sure
	default:
		return outside.start, sure
	}
}

// trial is the outcome of splitting a few records from start.
type trial struct {
	// end is where the last record that was tried begins.
	start, end int
	// fits counts the records that had the right number of fields, before any that failed.
	fits              int
	failed, multiline bool
}

func (s *scanner) try(start, fields int) trial {
	t := trial{start: start}
	for s.position = start; t.fits < trialRecords && s.atRecord(); t.fits++ {
		record := s.here()
		t.end = record.position
		if found := s.split(0, 0); found != fields {
			t.failed = found > 0 || s.exhausted()
			break
		}
		t.multiline = t.multiline || s.line > record.line+1
	}
	return t
}

// hasStrayQuote reports whether whole lines, which start inside quotes or not,
// have a quote that only a lazy reader accepts.
func (s *scanner) hasStrayQuote(lines []byte, quoted bool) bool {
	for at, b := range lines {
		if b != '"' {
			continue
		}
		// A doubled quote counts as one that closes and one that opens.
		outer := byte('\n')
		if quoted {
			outer = lines[at+1]
		} else if at > 0 {
			outer = lines[at-1]
		}
		if outer != s.separator && outer != '"' && outer != '\n' && outer != '\r' {
			return true
		}
		quoted = !quoted
	}
	return false
}
