package model

// Cluster is one cluster of k-means.
type Cluster struct {
	// Centre has a value for each encoded term.
	Centre []float64
	// Rows counts the training rows nearest to it, and Inertia sums their squared distances.
	Rows    int64
	Inertia float64
}

// Distances fills squares with each row's squared distance from the centre.
func (c *Cluster) Distances(features Features, block *Block, squares []float64) {
	clear(squares)
	for feature, term := range features.Terms() {
		if features[feature].Kind == Category {
			addCategoryDistances(c.Centre[term:term+features[feature].Width()], block.Codes[feature], squares)
			continue
		}
		centre := c.Centre[term]
		for row, value := range block.Values[feature][:len(squares)] {
			squares[row] += float64((value - centre) * (value - centre))
		}
	}
}

// addCategoryDistances takes a row as 1 in its own category and 0 in the others.
func addCategoryDistances(shares []float64, codes []int32, squares []float64) {
	fromNone := 0.0
	for _, share := range shares {
		fromNone += float64(share * share)
	}
	for row, code := range codes[:len(squares)] {
		if code == Unseen {
			squares[row] += fromNone
		} else {
			squares[row] += max(0, fromNone+1-float64(2*shares[code]))
		}
	}
}

// Nearest finds the cluster of each row. The zero Nearest is ready, for one goroutine.
type Nearest struct {
	// Clusters has each row's nearest cluster, the first if several tie, and Squares its squared distance.
	Clusters [BlockRows]int32
	Squares  [BlockRows]float64

	candidate [BlockRows]float64
}

// Find fills in the nearest clusters for a block of at most BlockRows.
func (n *Nearest) Find(clusters []Cluster, features Features, block *Block) {
	clear(n.Clusters[:block.Rows])
	clusters[0].Distances(features, block, n.Squares[:block.Rows])
	for i := 1; i < len(clusters); i++ {
		clusters[i].Distances(features, block, n.candidate[:block.Rows])
		for row, square := range n.candidate[:block.Rows] {
			// In this form the compiler needs no branch, which would often be mispredicted.
			nearest := n.Clusters[row]
			if square < n.Squares[row] {
				nearest = int32(i)
			}
			n.Clusters[row], n.Squares[row] = nearest, min(n.Squares[row], square)
		}
	}
}
