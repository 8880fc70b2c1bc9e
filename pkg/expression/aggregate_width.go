package expression

// Widest returns a bound on the bytes of any one group's result.
func (a *Accumulator) Widest() int {
	const word = 8
	if texts, is := a.state.(interface{ longest() int }); is {
		return word + texts.longest()
	}
	return word
}

// TextBytes returns the memory that the groups' texts take, which grows with the rows added and not with the groups.
func (a *Accumulator) TextBytes() int {
	if texts, is := a.state.(interface{ held() int }); is {
		return texts.held()
	}
	return 0
}

// ValueBytes returns the memory that an aggregate which is not mergeable takes for the values that it holds.
func (a *Accumulator) ValueBytes() int {
	const medianValueBytes = 20
	switch state := a.state.(type) {
	case *medians:
		return medianValueBytes * len(state.values)
	case *distinctCounts:
		return state.seen.Size()
	}
	return 0
}

func (g *groupTexts) held() int { return len(g.buffer) }

func (g *groupTexts) longest() int {
	var longest uint32
	for _, r := range g.rooms {
		longest = max(longest, r.length)
	}
	return int(longest)
}
