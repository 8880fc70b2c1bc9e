package model

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// Tree lists the nodes of a decision tree: the root first, and each node before its children.
type Tree []Node

// Node is a node of a decision tree.
type Node struct {
	// Rows counts the training rows that reached it.
	Rows int64
	// Value is their mean, in a regression. In a classifier, Counts has the rows of each class.
	Value  float64 `json:",omitempty"`
	Counts []int64 `json:",omitempty"`

	// Left is the position of its first child, which the second follows. It is 0 in a leaf.
	Left int32 `json:",omitempty"`
	// A row goes to the first child if its Feature is at most Threshold, or among the sorted Codes.
	Feature   int     `json:",omitempty"`
	Threshold float64 `json:",omitempty"`
	Codes     []int32 `json:",omitempty"`
	// Gain is how much the split lowers the squared error, or rows times Gini impurity.
	Gain float64 `json:",omitempty"`
}

// Class returns the node's commonest class, the first if several tie.
func (n *Node) Class() int { return slices.Index(n.Counts, slices.Max(n.Counts)) }

// Route fills leaves with the position of the leaf that each row reaches.
// An unseen category goes to the second child, whose condition is "not in".
func (t Tree) Route(block *Block, leaves []int32) {
	clear(leaves)
	// All rows descend a level at a time, so that one row's loads do not wait for another's.
	for descending := true; descending; {
		descending = false
		for row, at := range leaves {
			node := &t[at]
			if node.Left == 0 {
				continue
			}
			var second int32
			if node.Codes != nil {
				if _, found := slices.BinarySearch(node.Codes, block.Codes[node.Feature][row]); !found {
					second = 1
				}
			} else if block.Values[node.Feature][row] > node.Threshold {
				second = 1
			}
			leaves[row], descending = node.Left+second, true
		}
	}
}

// conditions returns, for people, what a row meets to go to each child.
func (n *Node) conditions(feature *Feature) (first, second string) {
	if feature.Kind == Category {
		quoted := make([]string, len(n.Codes))
		for i, code := range n.Codes {
			quoted[i] = `"` + feature.Categories[code] + `"`
		}
		list := " in [" + strings.Join(quoted, ", ") + "]"
		return feature.Name + list, feature.Name + " not" + list
	}
	threshold := strconv.FormatFloat(n.Threshold, 'f', -1, 64)
	if feature.Kind == Time {
		threshold = time.UnixMilli(int64(n.Threshold * 1000)).UTC().Format(time.RFC3339Nano)
	}
	return feature.Name + " <= " + threshold, feature.Name + " > " + threshold
}
