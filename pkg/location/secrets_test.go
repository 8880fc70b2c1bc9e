package location

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestConceal(t *testing.T) {
	// Each ‹…› marks a secret.
	for _, marked := range []string{
		`amqp://guest:‹p@ss:w%2Frd›@host:5672/ and redis://:‹x›@host`,
		`cassandra://ann:‹it's›@one:9042,two/keyspace`,
		`dial amqp://ann:‹a/b#c?d›@host/ failed`,
		`get "https://host/a?X-Amz-Credential=‹AK%2F1›&X-Amz-Date=2026&X-Amz-Signature=‹f00›": refused`,
		`https://host/a?sv=1&sig=‹a%2Bb=›&api_key=‹k›#part`,
		`see https://host/a?token=‹abc›.`,
		`{"urls":["https:\/\/host\/a?v=1\u0026token=‹a\/b›\u0026w=2","sftp://ann:‹pw›@host/{dir|string}/a"]}`,
		`urls: [https://host/a?token=‹one›, 'https://host/b?token=‹two›']`,
		`['https://ann:‹one›@host/a','https://ann:‹two›@host/b']`,
		`https://host/a?token=‹one›,https://host/b?token=‹two›`,
		`w: {url: https://host/{ name }.csv?key=‹k›}`,
		`https://ann:{password}@host/a?token={token|string}&sig=`,
		`https://host:8080/ann@example.com?sort_key=id&monkey=1&tokens=5 ann:pw@host token=abc /data/a?key=1`,
		`sftp://ann@host:22/a:b@c https://host:{port}/a@b http://[::1]:80/a@b`,
		`s3://bucket/what?key=1.csv sftp://ann@host/what?token=1`,
	} {
		text := strings.NewReplacer("‹", "", "›", "").Replace(marked)
		want := regexp.MustCompile("‹.*?›").ReplaceAllString(marked, hidden)
		files := NewInMemory()
		require.Equal(t, want, Redact(text))
		require.Equal(t, want, files.Conceal(text))
		require.Equal(t, want, files.Conceal(want))
	}
}

func echoSecrets(t *testing.T) (host string) {
	return strings.TrimPrefix(serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		_, _ = fmt.Fprint(w, password, "|", r.URL.RawQuery)
	}), "http://")
}

func TestConcealedURLsOpenInTheSameProcess(t *testing.T) {
	host, files := echoSecrets(t), testFiles(t, Options{})
	one := files.Conceal("http://" + host + "/1?sig=one")
	template := files.Conceal("http://" + host + `/month/{month}?v=1\u0026sig=a\/b`)
	two := files.Conceal("http://" + host + "/2?sig=two")
	folder := files.Conceal("http://ann:p%40ss@" + host + "/in")

	requireContent(t, files, one, []byte("|sig=one"))
	requireContent(t, files, two, []byte("|sig=two"))
	requireContent(t, files, strings.NewReplacer("{month}", "may", `\u0026`, "&").Replace(template), []byte("|v=1&sig=a/b"))
	requireContent(t, files, folder+"/a.csv", []byte("p@ss|"))
	rival := files.Conceal("http://" + host + "/1?sig=other")
	require.Equal(t, one+"-2", rival)
	require.Equal(t, rival, files.Conceal(rival))
	require.Equal(t, one, files.Conceal("http://"+host+"/1?sig=one"))
	requireContent(t, files, rival, []byte("|sig=other"))
	requireContent(t, files, one, []byte("|sig=one"))

	_, err := files.Stat(t.Context(), Sibling(one, "3"))
	require.ErrorContains(t, err, "credentials", "several secrets would fit")
	_, err = files.Stat(t.Context(), "http://"+echoSecrets(t)+"/1?sig="+hidden)
	require.ErrorContains(t, err, "credentials", "a secret must not go to another server")
}

func TestConcealedURLsNeedCredentialsElsewhere(t *testing.T) {
	host := echoSecrets(t)
	url := Redact("http://" + host + "/in/a?token=x")
	for _, key := range []string{"", "http://" + host[:len(host)-1], "https://" + host, "http://" + host + "/out"} {
		_, err := testFiles(t, Options{Credentials: map[string]string{key: "s"}}).Stat(t.Context(), url)
		require.ErrorContains(t, err, `"credentials" setting, as {"http://`+host+`": "<token>"}`)
	}
	files := testFiles(t, Options{Credentials: map[string]string{host: "p@ss/ +", "http://" + host + "/in/": "token=t&sig=s"}})
	requireContent(t, files, url, []byte("|token=t"))
	requireContent(t, files, Redact("http://"+host+"/in/a?sig=x&v=1&token=x"), []byte("|sig=s&v=1&token=t"))
	requireContent(t, files, Redact("http://ann:x@"+host+"/a"), []byte("p@ss/ +|"))
}

func TestASecretStaysOnItsKeyring(t *testing.T) {
	host, files := echoSecrets(t), testFiles(t, Options{})
	url := files.WithKeyring("first").Conceal("http://ann:one@" + host + "/a?token=1")
	for _, other := range []*Files{files, files.WithKeyring("second")} {
		_, err := other.Stat(t.Context(), url)
		require.ErrorContains(t, err, "credentials")
	}
	require.Equal(t, url, files.WithKeyring("second").Conceal("http://ann:two@"+host+"/a?token=2"))
	requireContent(t, files.WithKeyring("first"), url, []byte("one|token=1"))
	requireContent(t, files.WithKeyring("second").Confined(&Confinement{Hosts: []string{host}}), url, []byte("two|token=2"))
}
