// Package nodes lists the node kinds that come with Runnel. Each family of
// kinds is a package below this one. None has access to the engine beyond the
// public API of package node, so a user's own kind can do whatever these do.
package nodes

import (
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/database"
	"github.com/runnel-etl/runnel/pkg/nodes/dataset"
	"github.com/runnel-etl/runnel/pkg/nodes/evaluate"
	"github.com/runnel-etl/runnel/pkg/nodes/files"
	"github.com/runnel-etl/runnel/pkg/nodes/group"
	"github.com/runnel-etl/runnel/pkg/nodes/kafka"
	"github.com/runnel-etl/runnel/pkg/nodes/learn"
	"github.com/runnel-etl/runnel/pkg/nodes/linkage"
	"github.com/runnel-etl/runnel/pkg/nodes/lookup"
	"github.com/runnel-etl/runnel/pkg/nodes/recommend"
	"github.com/runnel-etl/runnel/pkg/nodes/sample"
	"github.com/runnel-etl/runnel/pkg/nodes/statistics"
	"github.com/runnel-etl/runnel/pkg/nodes/tag"
	"github.com/runnel-etl/runnel/pkg/nodes/transform"
	"github.com/runnel-etl/runnel/pkg/nodes/union"
	"github.com/runnel-etl/runnel/pkg/nodes/window"
)

// Builtin returns a registry of the kinds written in Go. The kind py_calc needs
// a pool of workers, so whoever owns that pool adds it.
func Builtin() *node.Registry {
	return node.NewRegistry(files.Reader, files.Writer, transform.Table, transform.Distinct, lookup.Kind, tag.Kind,
		statistics.Summary, statistics.Correlation, statistics.Split, statistics.Fill, evaluate.Kind,
		learn.LinearRegression, learn.LogisticRegression, learn.DecisionTree, learn.KMeans, learn.Score,
		recommend.ALS, recommend.Predict, recommend.Recommend,
		dataset.Reader, dataset.Writer, dataset.Compactor,
		linkage.Link, linkage.Cluster, linkage.BestRecord,
		group.Kind, sample.Kind, union.Kind, window.Kind, kafka.Kind, database.PostgresReader, database.PostgresWriter, database.CassandraWriter)
}
