// Package pretrained keeps ONNX Runtime and the pretrained models in the user's cache. `parley setup` fetches them from
// their makers and converts them to ONNX; the plugins that run them find them here, or in a release archive's bundle.
package pretrained

import "runtime"

// The names of what can be installed.
const (
	Runtime         = "runtime"
	Silero          = "silero"
	VoiceEncoder    = "voice-encoder"
	SmartTurn       = "smart-turn"
	FaceDetector    = "face-detector"
	FaceMesh        = "face-mesh"
	FaceShape       = "face-shape"
	WhisperBase     = "whisper-base"
	WhisperSmall    = "whisper-small"
	SentenceEncoder = "sentence-encoder"
)

// The parts that `parley setup` can install alone. The runtime comes with each.
const (
	partVoice = "voice"
	partWords = "words"
	partText  = "text"
	partFaces = "faces"
)

// asset is one installed file or folder, and where it comes from.
type asset struct {
	name, title, file string
	// part is empty for an asset that is installed only when it is named.
	part string
	// without says what the user lacks while it is not installed.
	without string
	source  source

	// member is the file in a package; from and to, where set, are the range of it that is wanted.
	member   string
	from, to int
	// checksum is the SHA-256 of those bytes.
	checksum string
	// translate, where set, turns them into the installed file, whose SHA-256 is translatedChecksum.
	translate          func([]byte) ([]byte, error)
	translatedChecksum string

	// convert is set in place of all those for a model from the hub. It makes the installed folder from the model's.
	convert func(from, to string) error
}

const (
	meshPackage = npmPackage("@mediapipe/face_mesh@0.4.1657299874")
	meshBundle  = "face_mesh_solution_packed_assets.data"
	noCamera    = "camera does not run"
)

var whisperTokenizer = hubFile{"tokenizer.json", 2480466, "27fc476bfe7f17299480be2273fc0608e4d5a99aba2ab5dec5374b4482d1a566"}

var models = []asset{
	{
		name: Silero, title: "Silero voice activity (MIT)", file: "silero.onnx",
		part: partVoice, without: "micarray takes more noise for speech",
		source: wheel("silero-vad==6.2.0"), member: "silero_vad/data/silero_vad.onnx",
		checksum: "1a153a22f4509e292a94e67d6f9b85e8deb25b4988682b7e174c65279d8788e3",
	},
	{
		name: VoiceEncoder, title: "Resemblyzer voice encoder (Apache-2.0)", file: "voice-encoder-int8.onnx",
		part: partVoice, without: "micarray does not tell voices apart",
		source: wheel("Resemblyzer==0.1.4"), member: "resemblyzer/pretrained.pt",
		checksum:  "39373b86598fa3da9fcddee6142382efe09777e8d37dc9c0561f41f0070f134e",
		translate: fromResemblyzer, translatedChecksum: "43f8a354e349f648ba0d7b32ede406b67c146376d7b0667d151dc4956490db4e",
	},
	{
		name: SmartTurn, title: "Smart Turn 3.2 (BSD-2-Clause)", file: "smart-turn.onnx",
		part: partVoice, without: "the end of a turn is not judged from its sound",
		source: wheel("pipecat-ai==1.19.0"), member: "pipecat/audio/turn/smart_turn/data/smart-turn-v3.2-cpu.onnx",
		checksum: "2bb026316b14a660486a75b1733cd3fbab8c2fd0314dc9af7be49f8cca967e4f",
	},
	{
		name: WhisperBase, title: "Whisper base (Apache-2.0)", file: WhisperBase,
		part: partWords, without: "asr falls back on pocketsphinx, which gets a third of the words wrong",
		source: hubModel{"openai/whisper-base", "e37978b90ca9030d5170a5c07aadb050351a65bb", []hubFile{
			{"config.json", 1983, "a153c53883a6799b6f056b4a8d1a515c9926d03994682ba88a7616618d7da0c1"},
			whisperTokenizer,
			{"model.safetensors", 290403936, "07cadb9f25677c8d50df603e66a98fbd842cce45047139baeb16e6219a1e807b"},
		}},
		convert: convertWhisper,
	},
	{
		name: WhisperSmall, title: "Whisper small (Apache-2.0)", file: WhisperSmall,
		source: hubModel{"openai/whisper-small", "973afd24965f72e36ca33b3055d56a652f456b4d", []hubFile{
			{"config.json", 1967, "e6a2b489da1b5aed65a8eb8d1e7466fa867ad5643a8bc138ba708bd56b2875c4"},
			whisperTokenizer,
			{"model.safetensors", 966995080, "1d7734884874f1a1513ed9aa760a4f8e97aaa02fd6d93a3a85d27b2ae9ca596b"},
		}},
		convert: convertWhisper,
	},
	{
		name: SentenceEncoder, title: "Multilingual MiniLM sentence encoder (Apache-2.0)", file: SentenceEncoder,
		part: partText, without: "the text classifier understands English only",
		source: hubModel{"sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", "e8f8c211226b894fcb81acc59f3b34ba3efd5f42", []hubFile{
			{"config.json", 645, "6300193cb75e01cf80c96decef7187dfb33094d97cc1490b7ead6ff134476e4e"},
			{"tokenizer.json", 9081518, "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8"},
			{"model.safetensors", 470641600, "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b"},
		}},
		convert: convertSentenceEncoder,
	},
	{
		name: FaceDetector, title: "MediaPipe face detector (Apache-2.0)", file: "face-detector.onnx",
		part: partFaces, without: noCamera,
		source: npmPackage("@mediapipe/face_detection@0.4.1657300184"), member: "face_detection_full_range.tflite",
		checksum:  "99bf9494d84f50acc6617d89873f71bf6635a841ea699c17cb3377f9507cfec3",
		translate: fromTFLite, translatedChecksum: "60dd9c0aade3869c30ea9ff17701c56d6436b9b81122f64df7b2c7ece64f5065",
	},
	{
		name: FaceMesh, title: "MediaPipe face mesh (Apache-2.0)", file: "face-mesh.onnx",
		part: partFaces, without: noCamera,
		source: meshPackage, member: meshBundle, from: 2495952, to: 3737848,
		checksum:  "c603fa6149219a3e9487dc9abd7a0c24474c77263273d24868378cdf40aa26d1",
		translate: fromTFLite, translatedChecksum: "abb8af47cd99db799c66af0c43491569db8dbf2ae037498e5d7bb9e0fe45671f",
	},
	{
		name: FaceShape, title: "MediaPipe average face (Apache-2.0)", file: "face-shape.binarypb",
		part: partFaces, without: noCamera,
		source: meshPackage, member: meshBundle, from: 3737848, to: 3757224,
		checksum: "bdbcda96dfcb7da883da124aaa2c55dee49770d934f0fcc71747f8c21bdc75b4",
	},
}

// runtimes stays on 1.24, as later releases carry an address for telemetry.
var runtimes = map[string]struct{ folder, file, checksum string }{
	"linux/amd64":   {"linux/x64", "libonnxruntime.so.1", "92ba8e44d31b80a34f5e805076a044122c3be1fffe0d88ed790de7267b0b2682"},
	"linux/arm64":   {"linux/arm64", "libonnxruntime.so.1", "33032cb5b91c12edbf028d7c69fa40a31848d66c0095448758af237d5e0b07db"},
	"darwin/arm64":  {"darwin/arm64", "libonnxruntime.1.24.3.dylib", "76831409ce6eded92b4cb343cf422c458a60c1ea1d5f3cfa69692ab7fcc67f0f"},
	"windows/amd64": {"win32/x64", "onnxruntime.dll", "4bc168111012971ae1ffef36c1f29c06b026d17e9063bd17f6390359fbe32a84"},
	"windows/arm64": {"win32/arm64", "onnxruntime.dll", "65dd5f706f8dd42ce96f6358ef3180c3c30f390022de00b75ada6f498ba4cce1"},
}

const platform = runtime.GOOS + "/" + runtime.GOARCH

// catalog lists what there is for this platform.
func catalog() []asset { return catalogFor(platform) }

func catalogFor(platform string) []asset {
	library, ok := runtimes[platform]
	if !ok {
		return models
	}
	return append([]asset{{
		name: Runtime, title: "ONNX Runtime 1.24.3 (MIT)", file: library.file,
		part:   Runtime,
		source: npmPackage("onnxruntime-node@1.24.3"), member: "bin/napi-v6/" + library.folder + "/" + library.file,
		checksum: library.checksum,
	}}, models...)
}
