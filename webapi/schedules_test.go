package webapi_test

import (
	"os"
	"strings"
	"testing"

	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/schedule"
	"github.com/runnel-etl/runnel/webapi"
	"github.com/runnel-etl/runnel/webapi/token"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const nightlyPath = "/api/schedules/nightly"

func nightly(request object) object {
	request["timing"], request["paused"] = object{"cron": "@daily", "zone": "Europe/Berlin"}, true
	return request
}

func TestAScheduleFromAddingToRemoving(t *testing.T) {
	s := newSite(t)
	request := nightly(orders())
	request["keyspace"] = "shop"
	s.call(token.Viewer, "POST", nightlyPath, request).is(403)
	s.call(token.Operator, "PUT", nightlyPath, request).is(404)
	s.call(token.Operator, "POST", nightlyPath, request).is(201, `"missed":"merge"`)
	s.call(token.Operator, "POST", nightlyPath, request).is(409)
	s.call(token.Operator, "PUT", nightlyPath, nightly(orders("out", "out/b.csv"))).is(200, `"keyspace":"shop"`)

	started := decode[run.Summary](s.call(token.Operator, "POST", nightlyPath+"/run", nil).is(201))
	assert.Equal(t, run.Succeeded, s.wait(started.Number).State)
	assert.Contains(t, s.read("out/b.csv"), "Cy")
	listed := get[[]schedule.Schedule](s, "/api/schedules")
	require.Len(t, listed, 1)
	assert.Equal(t, schedule.Succeeded, listed[0].Ticks[0].Outcome)

	month := object{"from": "2020-02", "to": "2020-02"}
	assert.Len(t, decode[[]schedule.Period](s.call(token.Operator, "POST", nightlyPath+"/backfill/plan", month).is(200)), 29)
	s.call(token.Operator, "POST", nightlyPath+"/backfill", object{"from": "soon"}).is(422, "is not a period")
	s.call(token.Operator, "POST", nightlyPath+"/backfill", month).is(202, `"periods":29`)
	s.call(token.Operator, "DELETE", nightlyPath+"/backfill", nil).is(204)
	s.call(token.Operator, "POST", nightlyPath+"/resume", nil).is(200)
	s.call(token.Operator, "POST", nightlyPath+"/pause", object{"comment": "month end"}).is(200, "month end")
	s.call(token.Operator, "DELETE", nightlyPath, nil).is(204)
	s.call(token.Viewer, "GET", nightlyPath, nil).is(404)

	var actions []string
	for _, entry := range get[webapi.AuditPage](s, "/api/audit?keyspace=shop").Entries {
		if verb, is := strings.CutSuffix(entry.Action, " schedule"); is && entry.User == "operator" {
			actions = append(actions, verb)
		}
	}
	assert.Equal(t, []string{"remove", "pause", "resume", "cancel backfill of", "backfill", "run", "update", "add"}, actions)
}

func TestAScheduleIsHeldToTheRulesOfARun(t *testing.T) {
	s := newSite(t)
	s.call(token.Operator, "POST", nightlyPath, nightly(orders("out", "../out.csv"))).is(403)
	mailing := object{"script": "mail.yaml", "text": ordersScript + "notify: {email: a@example.com}\n"}
	s.call(token.Operator, "POST", nightlyPath, nightly(mailing)).is(403, "only an admin")
	assert.Empty(t, get[[]schedule.Schedule](s, "/api/schedules"))

	// The roots bind each run too, wherever a link has come to lead.
	request := nightly(orders("out", "later/out.csv"))
	request["keyspace"] = "shop"
	s.call(token.Operator, "POST", nightlyPath, request).is(201)
	if err := os.Symlink(t.TempDir(), s.path("later")); err != nil {
		t.Skip("this test needs symbolic links:", err)
	}
	started := decode[run.Summary](s.call(token.Operator, "POST", nightlyPath+"/run", nil).is(201))
	assert.ErrorContains(t, s.wait(started.Number).Err(), location.ErrConfined.Error())
}
