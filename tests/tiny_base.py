"""Small, untrained sentence-transformers models, whose tokens are letters and a few words."""

import string
import tempfile

LETTERS = string.ascii_letters + string.digits


def word_piece():
    from transformers import BertTokenizer

    letters = string.ascii_lowercase + string.digits
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "the", "and", ".", ",", *letters]
    tokens += [f"##{letter}" for letter in letters]
    return BertTokenizer(vocab={token: n for n, token in enumerate(tokens)})


def cased(kind):
    """A `bpe` or `unigram` tokenizer, with an added token beyond its model's own."""
    from tokenizers import Tokenizer, models, pre_tokenizers, processors
    from transformers import PreTrainedTokenizerFast

    special = ["<pad>", "<unk>", "<s>", "</s>"]
    if kind == "bpe":
        tokens = [*special, *sorted(pre_tokenizers.ByteLevel.alphabet()), "Ġa"]
        tokenizer = Tokenizer(models.BPE({t: n for n, t in enumerate(tokens)}, [("Ġ", "a")]))
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    else:
        tokenizer = Tokenizer(models.Unigram([(t, -5.0) for t in (*special, *f"▁.,{LETTERS}")], 1))
        tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer.post_processor = processors.TemplateProcessing(
        "<s> $A </s>", special_tokens=[("<s>", 2), ("</s>", 3)]
    )
    named = dict(zip(("pad_token", "unk_token", "bos_token", "eos_token"), special, strict=True))
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, mask_token="<mask>", **named)


def write_tiny_base(folder, width=32, tokenizer=None, head=None, lacking=0, **options):
    """`head` is the width of a Dense module, and the table is `lacking` rows short."""
    import torch
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer import modules
    from transformers import BertConfig, BertModel

    tokenizer = tokenizer or word_piece()
    torch.manual_seed(0)
    sizes = {"hidden_size": width, "intermediate_size": width, "num_attention_heads": 2}
    with tempfile.TemporaryDirectory() as home:
        config = BertConfig(vocab_size=len(tokenizer) - lacking, num_hidden_layers=2, **sizes)
        BertModel(config).save_pretrained(home)
        tokenizer.save_pretrained(home)
        parts = [modules.Transformer(home, max_seq_length=128), modules.Pooling(width)]
        parts += [modules.Dense(width, head)] if head else []
        SentenceTransformer(modules=parts, **options).save(str(folder), create_model_card=False)


def write_tiny_reranker(folder):
    """Returns its network and its tokenizer."""
    import torch
    from transformers import BertConfig, BertForSequenceClassification

    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    tokenizer = word_piece()
    config = BertConfig(vocab_size=len(tokenizer), num_hidden_layers=1, num_labels=1, **sizes)
    config.initializer_range = 0.5
    (network := BertForSequenceClassification(config).eval()).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return network, tokenizer
