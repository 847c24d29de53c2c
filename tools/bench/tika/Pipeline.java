import com.fasterxml.jackson.databind.ObjectMapper;
import com.optimaize.langdetect.LanguageDetector;
import com.optimaize.langdetect.LanguageDetectorBuilder;
import com.optimaize.langdetect.ngram.NgramExtractors;
import com.optimaize.langdetect.profiles.LanguageProfileReader;
import com.optimaize.langdetect.text.CommonTextObjectFactories;
import java.io.BufferedOutputStream;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.tika.config.TikaConfig;
import org.apache.tika.detect.Detector;
import org.apache.tika.io.TikaInputStream;
import org.apache.tika.metadata.Metadata;
import org.apache.tika.metadata.TikaCoreProperties;
import org.apache.tika.parser.AutoDetectParser;
import org.apache.tika.parser.DigestingParser;
import org.apache.tika.parser.ParseContext;
import org.apache.tika.parser.Parser;
import org.apache.tika.parser.RecursiveParserWrapper;
import org.apache.tika.parser.digestutils.CommonsDigester;
import org.apache.tika.sax.BasicContentHandlerFactory;
import org.apache.tika.sax.RecursiveParserWrapperHandler;

/**
 * Tika as Datashare drives it: every embedded document, with its SHA-384 and its language, on a thread a core. For each
 * line "INPUT<tab>OUTPUT" that it is sent, it writes the documents as JSON Lines and answers "done".
 */
public class Pipeline {
    private static final int DIGEST_MARK = 20 << 20;
    private static final int LANGUAGE_SAMPLE = 10_000;
    private final TikaConfig config = TikaConfig.getDefaultConfig();
    private final Parser parser = new RecursiveParserWrapper(
            new DigestingParser(new AutoDetectParser(config), new CommonsDigester(DIGEST_MARK, "sha384"), false));
    private final LanguageDetector languages = LanguageDetectorBuilder.create(NgramExtractors.standard())
            .withProfiles(new LanguageProfileReader().readAllBuiltIn()).build();
    private final ObjectMapper json = new ObjectMapper();

    private Pipeline() throws Exception {}

    public static void main(String[] arguments) throws Exception {
        Pipeline pipeline = new Pipeline();
        ExecutorService threads = Executors.newFixedThreadPool(Runtime.getRuntime().availableProcessors());
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String request; (request = requests.readLine()) != null; ) {
            String[] paths = request.split("\t");
            try (OutputStream output = new BufferedOutputStream(Files.newOutputStream(Path.of(paths[1])))) {
                List<Callable<Void>> jobs = new ArrayList<>();
                Files.walk(Path.of(paths[0])).filter(Files::isRegularFile)
                        .forEach(file -> jobs.add(() -> pipeline.extract(file, output)));
                for (Future<Void> job : threads.invokeAll(jobs)) {
                    job.get();
                }
            }
            System.out.println("done");
        }
        threads.shutdown();
    }

    private Void extract(Path file, OutputStream output) throws Exception {
        RecursiveParserWrapperHandler documents = new RecursiveParserWrapperHandler(
                new BasicContentHandlerFactory(BasicContentHandlerFactory.HANDLER_TYPE.BODY, -1));
        Metadata root = new Metadata();
        ParseContext context = Extract.withoutOcr();
        // Some parsers would otherwise load a configuration of their own for each file.
        context.set(TikaConfig.class, config);
        context.set(Detector.class, config.getDetector());
        try (TikaInputStream stream = TikaInputStream.get(file, root)) {
            parser.parse(stream, documents, root, context);
        } catch (Exception | StackOverflowError problem) {
            System.err.println("Tika stopped early in " + file + ": " + problem);
        }
        for (Metadata document : documents.getMetadataList()) {
            String content = String.join("", document.getValues(TikaCoreProperties.TIKA_CONTENT));
            document.remove(TikaCoreProperties.TIKA_CONTENT.getName());
            Map<String, String[]> metadata = new HashMap<>();
            for (String name : document.names()) {
                metadata.put(name, document.getValues(name));
            }
            String sample = content.substring(0, Math.min(content.length(), LANGUAGE_SAMPLE));
            String language =
                    languages.detect(CommonTextObjectFactories.forDetectingOnLargeText().forText(sample)).toString();
            byte[] line = json.writeValueAsBytes(
                    Map.of("path", file.toString(), "content", content, "language", language, "metadata", metadata));
            synchronized (output) {
                output.write(line);
                output.write('\n');
            }
        }
        return null;
    }
}
