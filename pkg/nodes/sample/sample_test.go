package sample_test

import (
	"strconv"
	"testing"

	"github.com/runnel-etl/runnel/pkg/nodes/internal/kindtest"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func sampled(settings string) kindtest.Case {
	return kindtest.Case{Tables: kindtest.Tables{"a": kindtest.Lines("n:int", 250, strconv.Itoa)}, Node: "r: a, p: {sample: " + settings + "}"}
}

func TestASampleIsExactAndTheSameUnderAnyBatching(t *testing.T) {
	samples := map[string][]string{}
	for settings, count := range map[string]int{"0": 0, "25": 25, "{count: 25, seed: 1}": 25, "{share: 0.1}": 25, "{share: 0.002}": 1, "{share: 1}": 250, "999": 250} {
		first, err := sampled(settings).Run(t, kindtest.Sizings["default"])
		require.NoError(t, err)
		samples[settings] = first.Lines("out")
		require.Len(t, samples[settings], count, settings)
		sampled(settings).Check(t, func(t *testing.T, result kindtest.Result) { assert.Equal(t, samples[settings], result.Lines("out")) })
	}
	assert.Equal(t, samples["25"], samples["{share: 0.1}"])
	assert.NotEqual(t, samples["25"], samples["{count: 25, seed: 1}"])
}

func TestMistakes(t *testing.T) {
	for settings, want := range map[string]string{"{seed: 1}": "exactly one of", "{count: 1, share: 0.5}": "exactly one of", "{share: 5}": "from 0 to 1", "-1": "at least 0"} {
		sampled(settings).Fails(t, want)
	}
}
