// Package model holds trained models: the table that stores one, the encoding of
// its features, and the scoring of rows.
//
// To apply a model, get the fields that it adds from [Adds], which needs only the
// schema of its table. Then [Load] it, and give each goroutine a [Scorer].
//
// It guarantees that:
//
//  1. A table loads only if it holds exactly the rows that were written, in any order.
//  2. A row's score depends on that row and the model alone, and is the same to the
//     bit on every processor: no product is fused with a sum, and exp is our own.
//  3. A missing value or an unseen category is an error, unless Options say otherwise.
package model

// Algorithm names a type of model.
type Algorithm string

// The algorithms.
const (
	LinearRegression   Algorithm = "linear_regression"
	LogisticRegression Algorithm = "logistic_regression"
	DecisionTree       Algorithm = "decision_tree"
	KMeans             Algorithm = "k_means"
)

// Model is a trained model. Once loaded it does not change, and is safe for concurrent use.
type Model struct {
	Algorithm Algorithm
	Features  Features
	// Target is nil for k-means. A classifier's classes are its categories.
	Target *Feature
	// Facts tell people how the model was trained.
	Facts []Fact

	// A model has one of these. A regression has one list of Weights, as has a
	// classifier of two classes, for the second. Any other has one for each class.
	Weights  []Weights
	Tree     Tree
	Clusters []Cluster
}

// Fact is a named figure, such as the number of rows that a model was trained on.
type Fact struct {
	Name  string
	Value float64
}

// Classes returns a classifier's classes as text, and otherwise nil.
func (m *Model) Classes() []string {
	if m.Target == nil {
		return nil
	}
	return m.Target.Categories
}
