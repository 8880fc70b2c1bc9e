package webapi

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/runnel-etl/runnel/pkg/query"
)

// mostArgumentBytes bounds the body of a call. It is as much as a URL may have.
const mostArgumentBytes = 64 << 10

// callArguments returns the parameters in a call's URL and, for a POST, those in its body, as one query string.
func callArguments(reply http.ResponseWriter, request *http.Request) (string, error) {
	if request.Method != http.MethodPost {
		return request.URL.RawQuery, nil
	}
	body, err := io.ReadAll(http.MaxBytesReader(reply, request.Body, mostArgumentBytes))
	if _, tooLong := errors.AsType[*http.MaxBytesError](err); tooLong {
		return "", problemf(http.StatusRequestEntityTooLarge, "the parameters take more than %d KiB", mostArgumentBytes>>10)
	} else if err != nil {
		return "", problemf(http.StatusBadRequest, "read the parameters: %v", err)
	}
	var arguments string
	switch mediaType, _, _ := mime.ParseMediaType(request.Header.Get("Content-Type")); {
	case len(body) == 0:
	case mediaType == query.FormMediaType:
		arguments = string(bytes.TrimRight(body, "\r\n")) // A form spells its own line ends with %, so this is a file's.
	case mediaType == query.JSON.MediaType():
		if arguments, err = argumentsOfJSON(body); err != nil {
			return "", problemf(http.StatusBadRequest, "the body must be a JSON object of parameters: %v", err)
		}
	default:
		return "", problemf(http.StatusUnsupportedMediaType, "send the parameters as %s or %s", query.JSON.MediaType(), query.FormMediaType)
	}
	return request.URL.RawQuery + "&" + arguments, nil
}

// argumentsOfJSON keeps a number as it is written, so that no digit is lost. A null is a parameter left out.
func argumentsOfJSON(body []byte) (string, error) {
	var members map[string]jsontext.Value
	if jsontext.Value(body).Kind() != '{' {
		return "", errors.New("it does not start with {")
	}
	if err := json.Unmarshal(body, &members); err != nil {
		return "", err
	}
	arguments := url.Values{}
	for name, value := range members {
		switch value.Kind() {
		case 'n':
		case '{', '[':
			return "", fmt.Errorf("%.60q must be one value", name)
		case '"':
			text, _ := jsontext.AppendUnquote(nil, value) // It has been checked.
			arguments.Set(name, string(text))
		default:
			arguments.Set(name, string(value))
		}
	}
	return arguments.Encode(), nil
}
