// Package bodytemplate runs a user's text/template to make a request body, or
// the text of a chat message.
//
// Neither the template nor the data is trusted. What a template prints is
// quoted for its place in a JSON body, a form or a chat's markup, and a run has
// a budget, so no template can hold a processor or fill memory.
package bodytemplate

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"text/template/parse"
)

const (
	maxSource = 64 << 10
	maxOutput = 4 << 20

	// budget is for the bytes that helpers handle. A turn of a loop costs
	// loopCost for each byte of the loop's own text, and minTurn more.
	budget   = 32 << 20
	loopCost = 64
	minTurn  = 16
)

// Any user may write a chat's text, so it gets less.
const (
	maxTextOutput      = 64 << 10
	textBudgetPerEntry = 256 << 10
)

// ErrTooLarge means that a template printed more than it may.
var ErrTooLarge = errors.New("the output is larger than 4 MB, or 64 KB for a text; use truncate")

var errTooHard = errors.New("the template does too much work; simplify its loops")

// Render runs a template. If contentType is a kind of JSON, the result is valid JSON.
func Render(source, contentType string, data any) ([]byte, error) {
	r := &run{left: budget, maxOutput: maxOutput}
	mediaType, _, _ := mime.ParseMediaType(contentType)
	r.json = mediaType == "application/json" || strings.HasSuffix(mediaType, "+json")
	r.form = mediaType == "application/x-www-form-urlencoded"
	if err := r.execute(source, data); err != nil {
		return nil, err
	}
	if r.json && !json.Valid(r.output) {
		return nil, fmt.Errorf("the output is not JSON (%w); mend the template, or set another content type",
			json.Unmarshal(r.output, new(json.RawMessage)))
	}
	return r.output, nil
}

// A QuoteFunc returns a printed value as it must be written after the output
// so far. An encoded value is one that urlquery made.
type QuoteFunc func(before []byte, value string, encoded bool) string

// RenderText runs a template for a chat message about a number of entries,
// which its budget is in proportion to.
func RenderText(source string, quote QuoteFunc, entries int, data any) (string, error) {
	r := &run{left: textBudgetPerEntry * (entries + 1), maxOutput: maxTextOutput, quoteText: quote}
	err := r.execute(source, data)
	return string(r.output), err
}

func (r *run) execute(source string, data any) error {
	if len(source) > maxSource {
		return errors.New("the template is longer than 64 KB")
	}
	t, err := template.New("body").Funcs(r.helpers()).Parse(strings.TrimPrefix(source, "\ufeff"))
	if err != nil {
		return describe(err)
	}
	if len(t.Templates()) > 1 {
		return errNested
	}
	if err := instrument(t.Root); err != nil {
		return err
	}
	err = t.Funcs(template.FuncMap{quoteFunc: r.quote, turnFunc: r.turn}).Execute(r, data)
	if err != nil && !errors.Is(err, ErrTooLarge) {
		return describe(err)
	}
	return err
}

// The functions that instrument adds calls of. Templates are parsed without them.
const quoteFunc, turnFunc = "_quote", "_turn"

var errNested = errors.New("define, block and template are not supported; write the text in place")

// instrument pipes each printed value through quoteFunc, and starts each turn
// of a loop with turnFunc.
func instrument(list *parse.ListNode) error {
	if list == nil {
		return nil
	}
	for _, node := range list.Nodes {
		var branch *parse.BranchNode
		var turnCost int
		switch n := node.(type) {
		case *parse.TemplateNode:
			return errNested
		case *parse.ActionNode:
			if len(n.Pipe.Decl) == 0 {
				n.Pipe.Cmds = append(n.Pipe.Cmds, call(n.Pos, quoteFunc))
			}
			continue
		case *parse.IfNode:
			branch = &n.BranchNode
		case *parse.WithNode:
			branch = &n.BranchNode
		case *parse.RangeNode:
			branch, turnCost = &n.BranchNode, loopCost*(len(n.List.String())+minTurn)
		default:
			continue
		}
		if err := cmp.Or(instrument(branch.List), instrument(branch.ElseList)); err != nil {
			return err
		}
		if turnCost > 0 {
			cost := &parse.NumberNode{NodeType: parse.NodeNumber, IsInt: true, Int64: int64(turnCost), Text: strconv.Itoa(turnCost)}
			pipe := &parse.PipeNode{NodeType: parse.NodePipe, Cmds: []*parse.CommandNode{call(branch.Pos, turnFunc, cost)}}
			branch.List.Nodes = slices.Insert(branch.List.Nodes, 0, parse.Node(&parse.ActionNode{NodeType: parse.NodeAction, Pipe: pipe}))
		}
	}
	return nil
}

func call(at parse.Pos, name string, args ...parse.Node) *parse.CommandNode {
	function := parse.NewIdentifier(name).SetPos(at)
	return &parse.CommandNode{NodeType: parse.NodeCommand, Pos: at, Args: append([]parse.Node{function}, args...)}
}

var (
	errorPlace = regexp.MustCompile(`^template: body:(\d+)(?::\d+)?: (?:executing "body" at <.*?>: )?`)
	errorNoise = regexp.MustCompile(`error calling _\w+: | in type \S+`)
)

// describe rewords text/template's errors for someone who has not seen our Go types.
func describe(err error) error {
	return errors.New(errorNoise.ReplaceAllString(errorPlace.ReplaceAllString(err.Error(), "line $1: "), ""))
}
