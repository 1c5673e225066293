const words = (text: string): readonly string[] => text.trim().split(/\s+/);

/** What files and spreadsheets call each field, as loose names, with the likeliest first. */
export const NAMES = {
  session: words(`sessionid conversationid threadid chatid dialogid dialogueid convid ticketid session thread
    conversation chat`),
  role: words('role speaker sender from author messagerole sendertype authorrole'),
  text: words('content text message value utterance body messagetext messagecontent'),
  question: words(`input inputs prompt question query instruction usermessage userinput userquery userprompt
    userquestion request requestbody reqpayload message human user customer`),
  answer: words(`response responsebody resppayload output outputs completion answer reply actualoutput
    assistantmessage assistantresponse botresponse botmessage airesponse modelresponse agentresponse assistant bot ai agent`),
  messages: words('messages conversation conversations trajectory traj history contents'),
  time: words(`timestamp createdat starttime startedat requestedat requestcreatedat sentat datetime created ts date time
    timestamputc timeutc`),
  end: words('endtime endedat receivedat responsecreatedat'),
  milliseconds: words('durationms latencyms responsetimems'),
} as const;
