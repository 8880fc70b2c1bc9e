package column

// GatherOrNull is Gather in which a negative row gives a null. The source must
// be in its stored form, and may be nil if every row is negative. The vector keeps its type.
func (v *Vector) GatherOrNull(source *Vector, rows []int32) {
	v.Reset(v.Type)
	if len(rows) == 0 {
		return
	}
	var signs int32
	for _, row := range rows {
		signs |= row
	}
	if signs >= 0 {
		v.AppendRows(source, rows)
		return
	}
	for _, row := range rows {
		switch {
		case row < 0 || source.Nulls.Has(int(row)):
			v.AppendNull()
		case v.Type.Kind == KindString:
			v.AppendText(source.Text(int(row)))
		default:
			v.Ints = append(v.Ints, source.Ints[row])
		}
	}
}
