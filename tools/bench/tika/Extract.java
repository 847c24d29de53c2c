import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.HashSet;
import java.util.Set;
import org.apache.tika.io.TikaInputStream;
import org.apache.tika.metadata.Metadata;
import org.apache.tika.metadata.TikaCoreProperties;
import org.apache.tika.parser.AutoDetectParser;
import org.apache.tika.parser.ParseContext;
import org.apache.tika.parser.Parser;
import org.apache.tika.parser.RecursiveParserWrapper;
import org.apache.tika.parser.ocr.TesseractOCRConfig;
import org.apache.tika.parser.pdf.PDFParserConfig;
import org.apache.tika.sax.BasicContentHandlerFactory;
import org.apache.tika.sax.RecursiveParserWrapperHandler;

/** For each line "FILE-URI OUTPUT-URI" of its input, writes the text of a file and of all that it embeds, without OCR. */
public class Extract {
    public static void main(String[] arguments) throws Exception {
        Parser parser = new RecursiveParserWrapper(new AutoDetectParser());
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String request; (request = requests.readLine()) != null; ) {
            String[] addresses = request.split(" ");
            extract(parser, Path.of(URI.create(addresses[0])), Path.of(URI.create(addresses[1])));
        }
    }

    static ParseContext withoutOcr() {
        TesseractOCRConfig pictures = new TesseractOCRConfig();
        pictures.setSkipOcr(true);
        PDFParserConfig pages = new PDFParserConfig();
        pages.setOcrStrategy(PDFParserConfig.OCR_STRATEGY.NO_OCR);
        ParseContext context = new ParseContext();
        context.set(TesseractOCRConfig.class, pictures);
        context.set(PDFParserConfig.class, pages);
        return context;
    }

    private static void extract(Parser parser, Path file, Path output) throws Exception {
        RecursiveParserWrapperHandler documents = new RecursiveParserWrapperHandler(
                new BasicContentHandlerFactory(BasicContentHandlerFactory.HANDLER_TYPE.BODY, -1));
        Metadata metadata = new Metadata();
        try (TikaInputStream stream = TikaInputStream.get(file, metadata)) {
            parser.parse(stream, documents, metadata, withoutOcr());
        } catch (Exception | StackOverflowError problem) {
            System.out.println("Tika stopped early in " + file + ": " + problem);
        }
        // Tika heads each embedded file with its name, such as "image1.png". That is no word of the document.
        Set<String> names = new HashSet<>();
        for (Metadata document : documents.getMetadataList()) {
            names.add(document.get(TikaCoreProperties.RESOURCE_NAME_KEY));
        }
        Path unfinished = Files.createTempFile(output.getParent(), null, null);
        try (Writer text = new OutputStreamWriter(Files.newOutputStream(unfinished), StandardCharsets.UTF_8)) {
            for (Metadata document : documents.getMetadataList()) {
                for (String content : document.getValues(TikaCoreProperties.TIKA_CONTENT)) {
                    for (String line : content.split("\n")) {
                        text.write(names.contains(line.strip()) ? "" : line + "\n");
                    }
                }
            }
        }
        Files.move(unfinished, output, StandardCopyOption.ATOMIC_MOVE);
    }
}
