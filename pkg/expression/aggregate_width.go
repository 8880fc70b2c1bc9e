package expression

// Widest returns a bound on the bytes of any one group's result.
func (a *Accumulator) Widest() int {
	const word = 8
	if texts, is := a.state.(interface{ longest() int }); is {
		return word + texts.longest()
	}
	return word
}

func (g *groupTexts) longest() int {
	var longest uint32
	for _, r := range g.rooms {
		longest = max(longest, r.length)
	}
	return int(longest)
}
