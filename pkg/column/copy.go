package column

import "slices"

// Resize returns a slice of length n, reusing s if it is large enough. Its contents are undefined.
func Resize[T any](s []T, n int) []T {
	if cap(s) == 0 && n > 0 {
		return make([]T, n) // Unlike slices.Grow, this leaves new pages untouched until they are used.
	}
	return slices.Grow(s[:0], n)[:n]
}

// Grow is slices.Grow that at least doubles, where append would copy a large slice some five times over.
func Grow[T any](s []T, n int) []T {
	if len(s)+n <= cap(s) {
		return s
	}
	return append(make([]T, 0, max(len(s)+n, 2*len(s))), s...)
}

// extend lengthens s by n and returns the new part too.
func extend[T any](s []T, n int) (whole, added []T) {
	whole = Grow(s, n)[:len(s)+n]
	return whole, whole[len(s):]
}

// plainCopy reports whether source's values can be copied into v bit for bit.
func (v *Vector) plainCopy(source *Vector) bool {
	return !source.Wide() && !v.Wide() && v.Type.Scale == source.Type.Scale
}

// AppendRow adds one row of source, which must be of the same kind.
func (v *Vector) AppendRow(source *Vector, row int) {
	switch {
	case source.Nulls.Has(row):
		v.AppendNull()
	case v.Type.Kind == KindString:
		v.AppendText(source.Text(row))
	case len(source.Times) > 0:
		v.AppendTime(source.Times[row])
	case len(source.Decimals) > 0 || v.Type.Scale != source.Type.Scale:
		v.AppendDecimal(source.Decimal(row))
	default:
		v.AppendInt(source.Ints[row])
	}
}

// AppendRange adds source's rows from start up to end.
func (v *Vector) AppendRange(source *Vector, start, end int) {
	if !v.plainCopy(source) {
		for row := start; row < end; row++ {
			v.AppendRow(source, row)
		}
		return
	}
	for row, shift := start, v.Len()-start; row < min(end, 64*len(source.Nulls)); row++ {
		if source.Nulls.Has(row) {
			v.Nulls.Add(row + shift)
		}
	}
	switch v.Type.Kind {
	case KindString:
		shift := uint32(len(v.Bytes)) - source.Offsets[start]
		v.Bytes = append(v.Bytes, source.Bytes[source.Offsets[start]:source.Offsets[end]]...)
		var added []uint32
		v.Offsets, added = extend(v.Offsets, end-start)
		for i, offset := range source.Offsets[start+1 : end+1] {
			added[i] = offset + shift
		}
	default:
		v.Ints = append(v.Ints, source.Ints[start:end]...)
	}
}

// AppendRows adds the given rows of source, which may repeat and come in any order.
func (v *Vector) AppendRows(source *Vector, rows []int32) {
	if !v.plainCopy(source) {
		for _, row := range rows {
			v.AppendRow(source, int(row))
		}
		return
	}
	if len(source.Nulls) > 0 {
		v.Nulls.addGathered(v.Len(), source.Nulls, rows)
	}
	switch {
	case v.Type.Kind == KindString && len(source.Bytes) == 0:
		v.AppendEmptyTexts(len(rows))
	case v.Type.Kind == KindString:
		v.AppendStretches(source.Bytes, source.Offsets, rows)
	default:
		var added []int64
		v.Ints, added = extend(v.Ints, len(rows))
		values := source.Ints
		for i, row := range rows {
			added[i] = values[row]
		}
	}
}

// Gather replaces v's contents with the given rows of source.
func (v *Vector) Gather(source *Vector, rows []int32) {
	v.Reset(source.Type)
	v.AppendRows(source, rows)
}
