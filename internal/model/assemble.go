package model

import (
	"cmp"
	"slices"
)

// assembly builds a model from rows whose checksum is right. The checksum finds
// accidents only, so it still refuses whatever would make scoring panic or loop.
type assembly struct {
	*Model
	parts parts
	// firstTerms is by feature.
	firstTerms []int
	broken     bool
}

func assemble(algorithm Algorithm, classifier bool, rows parts) (*Model, error) {
	a := &assembly{Model: &Model{Algorithm: algorithm}, parts: rows}
	for _, fact := range rows[factPart] {
		a.Facts = append(a.Facts, Fact{fact.text(nameField), fact.number(valueField)})
	}
	a.readFeatures()
	if len(a.Features) == 0 || algorithm != KMeans && !a.readTarget(classifier) {
		return nil, ErrChanged
	}
	switch algorithm {
	case KMeans:
		a.readClusters()
	case DecisionTree:
		a.readTree()
	default:
		a.readWeights()
	}
	if a.broken {
		return nil, ErrChanged
	}
	return a.Model, nil
}

func (a *assembly) readFeatures() {
	rows := slices.Concat(a.parts[string(Number)], a.parts[string(Time)], a.parts[string(Category)])
	slices.SortFunc(rows, func(x, y *row) int {
		return cmp.Or(cmp.Compare(x.text(nameField), y.text(nameField)), CompareCategories(x.text(categoryField), y.text(categoryField)))
	})
	for i, r := range rows {
		if i == 0 || r[nameField] != rows[i-1][nameField] {
			a.Features = append(a.Features, Feature{
				Name: r.text(nameField), Kind: FeatureKind(r.text(partField)), Mean: r.number(meanField), Scale: cmp.Or(r.number(scaleField), 1),
			})
		}
		if feature := &a.Features[len(a.Features)-1]; feature.Kind == Category {
			feature.Categories, feature.Counts = append(feature.Categories, r.text(categoryField)), append(feature.Counts, r.whole(rowsField))
		}
	}
	for _, term := range a.Features.Terms() {
		a.firstTerms = append(a.firstTerms, term)
	}
}

func (a *assembly) readTarget(classifier bool) bool {
	classes := a.parts[classPart]
	if len(a.parts[targetPart]) != 1 || classifier != (len(classes) > 0) {
		return false
	}
	a.Target = &Feature{Name: a.parts[targetPart][0].text(nameField), Kind: Number, Scale: 1}
	slices.SortFunc(classes, func(x, y *row) int { return CompareCategories(x.text(classField), y.text(classField)) })
	for _, class := range classes {
		a.Target.Kind = Category
		a.Target.Categories, a.Target.Counts = append(a.Target.Categories, class.text(classField)), append(a.Target.Counts, class.whole(rowsField))
	}
	return true
}

// check returns a position if it is below count. Otherwise the model is broken, and it returns 0.
func (a *assembly) check(position, count int) int {
	if position < 0 || position >= count {
		a.broken = true
		return 0
	}
	return position
}

func (a *assembly) feature(r *row) int {
	position, found := slices.BinarySearchFunc(a.Features, r.text(nameField), func(f Feature, name string) int { return cmp.Compare(f.Name, name) })
	a.broken = a.broken || !found
	return a.check(position, len(a.Features))
}

func (a *assembly) code(categories []string, category string) int {
	if categories == nil {
		return 0
	}
	position, found := slices.BinarySearchFunc(categories, category, CompareCategories)
	a.broken = a.broken || !found
	return a.check(position, len(categories))
}

func (a *assembly) term(r *row) int {
	feature := a.feature(r)
	return a.firstTerms[feature] + a.code(a.Features[feature].Categories, r.text(categoryField))
}

func (a *assembly) readWeights() {
	classes, width, lists := a.Classes(), a.Features.Width(), 1
	if len(classes) > 2 {
		lists = len(classes)
	}
	if a.broken = len(classes) == 1 || len(a.parts[interceptPart]) != lists || len(a.parts[coefficientPart]) != lists*width; a.broken {
		return
	}
	for range lists {
		a.Weights = append(a.Weights, make(Weights, width+1))
	}
	of := func(r *row) Weights { return a.Weights[min(a.code(classes, r.text(classField)), lists-1)] }
	for _, r := range a.parts[interceptPart] {
		of(r)[width] = r.number(scaledField)
	}
	for _, r := range a.parts[coefficientPart] {
		of(r)[a.term(r)] = r.number(scaledField)
	}
}

func (a *assembly) readClusters() {
	count, width := len(a.parts[clusterPart]), a.Features.Width()
	if a.broken = count == 0 || len(a.parts[centrePart]) != count*width; a.broken {
		return
	}
	for range count {
		a.Clusters = append(a.Clusters, Cluster{Centre: make([]float64, width)})
	}
	of := func(r *row) *Cluster { return &a.Clusters[a.check(int(r.whole(clusterField))-1, count)] }
	for _, r := range a.parts[clusterPart] {
		of(r).Rows, of(r).Inertia = r.whole(rowsField), r.number(valueField)
	}
	for _, r := range a.parts[centrePart] {
		of(r).Centre[a.term(r)] = r.number(scaledField)
	}
}

func (a *assembly) readTree() {
	nodes, classes := a.parts[nodePart], a.Classes()
	if a.broken = len(nodes)%2 == 0; a.broken {
		return
	}
	slices.SortFunc(nodes, func(x, y *row) int { return cmp.Compare(x.whole(nodeField), y.whole(nodeField)) })
	a.Tree = make(Tree, len(nodes))
	for i, r := range nodes {
		node := &a.Tree[i]
		if node.Rows, node.Gain = r.whole(rowsField), r.number(gainField); classes == nil {
			node.Value = r.number(valueField)
		} else {
			node.Counts = make([]int64, len(classes))
		}
		if i%2 == 1 {
			a.Tree[a.check(int(r.whole(parentField))-1, i)].Left = int32(i)
		}
	}
	of := func(r *row) *Node { return &a.Tree[a.check(int(r.whole(nodeField))-1, len(nodes))] }
	for _, r := range a.parts[splitPart] {
		node := of(r)
		node.Feature, node.Threshold = a.feature(r), r.number(valueField)
		if categories := a.Features[node.Feature].Categories; categories != nil {
			node.Codes = append(node.Codes, int32(a.code(categories, r.text(categoryField))))
		}
	}
	for _, r := range a.parts[countPart] {
		if classes != nil {
			of(r).Counts[a.code(classes, r.text(classField))] = r.whole(rowsField)
		}
	}
	a.completeTree()
}

// completeTree sums the classes of each node's children, which the table leaves out.
func (a *assembly) completeTree() {
	for i := range slices.Backward(a.Tree) {
		node := &a.Tree[i]
		if node.Left == 0 {
			continue
		}
		slices.Sort(node.Codes)
		a.broken = a.broken || (node.Codes != nil) != (a.Features[node.Feature].Kind == Category)
		for class := range node.Counts {
			node.Counts[class] = a.Tree[node.Left].Counts[class] + a.Tree[node.Left+1].Counts[class]
		}
	}
}
