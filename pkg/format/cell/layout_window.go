package cell

// timeWindow is how many bytes a kernel looks at, of which a time is the last.
const timeWindow = 32

// layoutWindow is a fixedLayout as a kernel takes it.
type layoutWindow struct {
	length int
	// most is the most that each byte may be, after an exclusive or with template.
	template, most [timeWindow]byte
	// pairs says, for each half of the window, where the digits of century, year, month, day, hour, minute and second are.
	pairs [2][16]byte
}

// newWindow returns nil for a layout that is too long or has milliseconds.
func (f *fixedLayout) newWindow() *layoutWindow {
	start := timeWindow - len(f.template)
	if start < 0 || f.at[partMillisecond] >= 0 {
		return nil
	}
	w := &layoutWindow{length: len(f.template)}
	copy(w.template[start:], f.template)
	for at := range start {
		w.most[at] = 0xff
	}
	const nowhere = 0x80
	for digit := range 16 {
		w.pairs[0][digit], w.pairs[1][digit] = nowhere, nowhere
	}
	for pair, at := range append([]int{f.at[partYear], f.at[partYear] + 2}, f.at[partMonth:partMillisecond]...) {
		for digit := 0; at >= 0 && digit < 2; digit++ {
			position := start + at + digit
			w.most[position], w.pairs[position/16][2*pair+digit] = 9, byte(position%16)
		}
	}
	return w
}
