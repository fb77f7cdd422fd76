package main

import (
	"bufio"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/toolcrib/toolcrib/selector/internal/encoder"
)

//go:embed timer.py
var timer string

// onnx is ONNX Runtime in a Python process. It is given the tokens and times only the model's run,
// so its figures leave out the tokenizing and pooling that the others include.
type onnx struct {
	dir      string
	model    *encoder.Model
	process  *exec.Cmd
	requests io.WriteCloser
	replies  *bufio.Reader
}

func startONNX(python, dir string, model *encoder.Model) (*onnx, error) {
	process := exec.Command(python, "-c", timer)
	process.Stderr = os.Stderr
	requests, err := process.StdinPipe()
	if err != nil {
		return nil, err
	}
	replies, err := process.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return &onnx{dir, model, process, requests, bufio.NewReader(replies)}, process.Start()
}

func (o *onnx) contender(name, file string) contender {
	return contender{name, func(text string) (took time.Duration, err error) {
		request := struct {
			File   string
			Tokens []int32
		}{filepath.Join(o.dir, "onnx", file), o.model.Tokens(text)}
		if err := json.NewEncoder(o.requests).Encode(request); err != nil {
			return 0, err
		}
		_, err = fmt.Fscanln(o.replies, &took)
		return took, err
	}}
}

func (o *onnx) stop() error { return errors.Join(o.requests.Close(), o.process.Wait()) }
