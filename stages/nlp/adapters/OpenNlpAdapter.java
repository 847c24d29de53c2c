import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.DataInputStream;
import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import opennlp.tools.namefind.NameFinderME;
import opennlp.tools.namefind.TokenNameFinderModel;
import opennlp.tools.sentdetect.NewlineSentenceDetector;
import opennlp.tools.sentdetect.SentenceDetector;
import opennlp.tools.sentdetect.SentenceDetectorME;
import opennlp.tools.sentdetect.SentenceModel;
import opennlp.tools.tokenize.SimpleTokenizer;
import opennlp.tools.tokenize.Tokenizer;
import opennlp.tools.tokenize.TokenizerME;
import opennlp.tools.tokenize.TokenizerModel;
import opennlp.tools.util.Span;

/** Runs OpenNLP's name finders for ds. stages/nlp/helper.h describes the exchange. */
class OpenNlpAdapter {
    final SentenceDetector sentences;
    final Tokenizer tokenizer;
    final List<NameFinderME> finders = new ArrayList<>();

    static List<String> finderNames(File folder, String language) {
        return Arrays.stream(folder.list()).filter(name -> name.matches(language + "-ner.*\\.bin")).sorted().toList();
    }

    OpenNlpAdapter(File folder, String language) throws IOException {
        File sent = new File(folder, language + "-sent.bin");
        File token = new File(folder, language + "-token.bin");
        sentences = sent.exists() ? new SentenceDetectorME(new SentenceModel(sent)) : new NewlineSentenceDetector();
        tokenizer = token.exists() ? new TokenizerME(new TokenizerModel(token)) : SimpleTokenizer.INSTANCE;
        for (String name : finderNames(folder, language))
            finders.add(new NameFinderME(new TokenNameFinderModel(new File(folder, name))));
    }

    String find(String text) {
        StringJoiner line = new StringJoiner(" ");
        for (Span sentence : sentences.sentPosDetect(text)) {
            String covered = sentence.getCoveredText(text).toString();
            Span[] tokens = tokenizer.tokenizePos(covered);
            String[] words = Span.spansToStrings(tokens, covered);
            for (NameFinderME finder : finders)
                for (Span name : finder.find(words))
                    line.add(name.getType() + " " + (sentence.getStart() + tokens[name.getStart()].getStart()) + " "
                            + (sentence.getStart() + tokens[name.getEnd() - 1].getEnd()));
        }
        finders.forEach(NameFinderME::clearAdaptiveData);
        return line.toString();
    }

    public static void main(String[] arguments) throws IOException {
        File folder = new File(arguments[0]);
        System.out.println("ready " + String.join(" ",
                finderNames(folder, "[a-z]{2}").stream().map(name -> name.substring(0, 2)).distinct().toList()));
        Map<String, OpenNlpAdapter> adapters = new HashMap<>();
        DataInputStream in = new DataInputStream(System.in);
        for (String language; !(language = new String(in.readNBytes(2), UTF_8)).isEmpty();) {
            if (!adapters.containsKey(language))
                adapters.put(language, new OpenNlpAdapter(folder, language));
            for (int left = in.readInt(); left > 0; left--)
                System.out.println(adapters.get(language).find(new String(in.readNBytes(in.readInt()), UTF_8)));
        }
    }
}
